// Which of its own variables each host keeps from the servers that it starts. The tests hold these to the real hosts.
import type { Fields } from "@toolpipe/core/jsonrpc";
import { isRecord } from "@toolpipe/core/kit";
import { BASIC_VARIABLES } from "@toolpipe/proxy/kit";
import type { Entry } from "./servers.js";
import { valueAt } from "./switches.js";

/** `name` is in upper case, and `settings` is the host's whole file. */
type Withholds = (name: string, value: string, settings: Fields) => boolean;

const words = (text: string): string[] => text.split(/\s+/);
const allBut =
  (names: string[]): Withholds =>
  (name) =>
    !BASIC_VARIABLES.includes(name) && !names.includes(name);
const only =
  (names: RegExp): Withholds =>
  (name) =>
    names.test(name);

const CODEX_HANDS_ON =
  words(`LC_ALL TZ __CF_USER_TEXT_ENCODING NODE_EXTRA_CA_CERTS SSL_CERT_FILE REQUESTS_CA_BUNDLE
  CURL_CA_BUNDLE GIT_SSL_CAINFO CARGO_HTTP_CAINFO BUNDLE_SSL_CA_CERT NPM_CONFIG_CAFILE PIP_CERT
  PATHEXT COMSPEC USERDOMAIN TMP PROGRAMDATA PROGRAMFILES(X86) PROGRAMW6432`);

const GEMINI = {
  names:
    /TOKEN|SECRET|PASSWORD|PASSWD|KEY|AUTH|CREDENTIAL|CREDS|PRIVATE|CERT|^(?:(?:AZURE_)?CLIENT_ID|AZURE_TENANT_ID|DB_URI|DATABASE_URL|CONNECTION_STRING|AWS_DEFAULT_REGION|SLACK_WEBHOOK_URL|TWILIO_ACCOUNT_SID|GOOGLE_CLOUD_(?:PROJECT|ACCOUNT)|FIREBASE_PROJECT_ID)$/,
  values:
    /-----BEGIN (?:\w+ PRIVATE KEY|CERTIFICATE)|(?:https?|ftp|smtp):\/\/[^\s:]+:[^\s@]+@|(?:gh[pousr]|github_pat)_\w{36}|AIzaSy[\w-]{33}|AKIA\w{16}|eyJ[\w-]*\.[\w-]*\.|[rs]k_(?:live|test)_\w{24}|xox[abpr]-\w/i,
};

const byGemini: Withholds = (name, value, settings) => {
  const isListed = (list: string): boolean =>
    [valueAt(settings, `security.environmentVariableRedaction.${list}`)]
      .flat()
      .some((each) => String(each).toUpperCase() === name);
  if (name.startsWith("GEMINI_CLI_")) return false;
  if (GEMINI.values.test(value)) return true;
  if (name.startsWith("GIT_CONFIG_") || isListed("allowed")) return false;
  return isListed("blocked") || GEMINI.names.test(name);
};

/** The other hosts hand on everything, as far as is known. Claude Desktop is reported to do as the SDK's client does. */
const RULES: Record<string, Withholds> = {
  "claude-code": only(/^CLAUDE_CODE_OAUTH_TOKEN$/),
  "claude-desktop": allBut([]),
  "codex-cli": allBut(CODEX_HANDS_ON),
  "copilot-cli": only(
    /^(?:COPILOT_(?:PROVIDER_\w+|GITHUB_TOKEN|OFFLINE)|GITHUB_(?:COPILOT_API_|PERSONAL_ACCESS_)?TOKEN|OPENAI_API_KEY)$/,
  ),
  "gemini-cli": byGemini,
  "qwen-code": only(/^QWEN_(?:SERVER|DAEMON|CODE_EXTERNAL_TOOL_GUARD)_TOKEN$/),
};

/** A file that several hosts read has to work as on each, so only what all of them withhold is withheld. */
export function isWithheldBy(hosts: string[], name: string, value: string, settings: Fields): boolean {
  return hosts.length > 0 && hosts.every((host) => RULES[host]?.(name.toUpperCase(), value, settings));
}

/** The variables that an entry of Codex CLI's asks to be handed. */
export function variablesAskedFor({ fields: { env_vars: listed } }: Entry): string[] {
  return (Array.isArray(listed) ? listed : []).map((each) => String(isRecord(each) ? each.name : each));
}
