// Which environment variables each host withholds from the servers that it starts. With a host's file as
// `--config`, the proxy withholds the same ones. Tests check these rules against the real hosts.
import type { Fields } from "@toolpipe/core/jsonrpc";
import { isRecord } from "@toolpipe/core/kit";
import { BASIC_VARIABLES } from "@toolpipe/proxy/kit";
import { valueAt } from "./restrictions.js";
import type { HostServerEntry } from "./servers.js";

/**
 * Whether a host withholds a variable. `name` is in upper case, and `settings` is the host's whole config
 * file.
 */
type WithholdingRule = (name: string, value: string, settings: Fields) => boolean;

const splitWords = (text: string): string[] => text.split(/\s+/);
/** A rule that withholds every variable but `names` and the basic ones, such as PATH and HOME. */
const allBut =
  (names: string[]): WithholdingRule =>
  (name) =>
    !BASIC_VARIABLES.includes(name) && !names.includes(name);
/** A rule that withholds only the variables that match. */
const only =
  (names: RegExp): WithholdingRule =>
  (name) =>
    names.test(name);

const CODEX_INHERITED =
  splitWords(`LC_ALL TZ __CF_USER_TEXT_ENCODING NODE_EXTRA_CA_CERTS SSL_CERT_FILE REQUESTS_CA_BUNDLE
  CURL_CA_BUNDLE GIT_SSL_CAINFO CARGO_HTTP_CAINFO BUNDLE_SSL_CA_CERT NPM_CONFIG_CAFILE PIP_CERT
  PATHEXT COMSPEC USERDOMAIN TMP PROGRAMDATA PROGRAMFILES(X86) PROGRAMW6432`);

/** Gemini CLI withholds a variable whose name or value looks like a secret. */
const GEMINI_SECRET_PATTERNS = {
  names:
    /TOKEN|SECRET|PASSWORD|PASSWD|KEY|AUTH|CREDENTIAL|CREDS|PRIVATE|CERT|^(?:(?:AZURE_)?CLIENT_ID|AZURE_TENANT_ID|DB_URI|DATABASE_URL|CONNECTION_STRING|AWS_DEFAULT_REGION|SLACK_WEBHOOK_URL|TWILIO_ACCOUNT_SID|GOOGLE_CLOUD_(?:PROJECT|ACCOUNT)|FIREBASE_PROJECT_ID)$/,
  values:
    /-----BEGIN (?:\w+ PRIVATE KEY|CERTIFICATE)|(?:https?|ftp|smtp):\/\/[^\s:]+:[^\s@]+@|(?:gh[pousr]|github_pat)_\w{36}|AIzaSy[\w-]{33}|AKIA\w{16}|eyJ[\w-]*\.[\w-]*\.|[rs]k_(?:live|test)_\w{24}|xox[abpr]-\w/i,
};

const geminiWithholds: WithholdingRule = (name, value, settings) => {
  const isListed = (list: string): boolean =>
    [valueAt(settings, `security.environmentVariableRedaction.${list}`)]
      .flat()
      .some((each) => String(each).toUpperCase() === name);
  if (name.startsWith("GEMINI_CLI_")) return false;
  if (GEMINI_SECRET_PATTERNS.values.test(value)) return true;
  if (name.startsWith("GIT_CONFIG_") || isListed("allowed")) return false;
  return isListed("blocked") || GEMINI_SECRET_PATTERNS.names.test(name);
};

/**
 * Hosts that are not listed pass on every variable, as far as is known. Claude Desktop is reported to behave
 * like the SDK's client.
 */
const WITHHOLDING_RULES: Record<string, WithholdingRule> = {
  "claude-code": only(/^CLAUDE_CODE_OAUTH_TOKEN$/),
  "claude-desktop": allBut([]),
  "codex-cli": allBut(CODEX_INHERITED),
  "copilot-cli": only(
    /^(?:COPILOT_(?:PROVIDER_\w+|GITHUB_TOKEN|OFFLINE)|GITHUB_(?:COPILOT_API_|PERSONAL_ACCESS_)?TOKEN|OPENAI_API_KEY)$/,
  ),
  "gemini-cli": geminiWithholds,
  "qwen-code": only(/^QWEN_(?:SERVER|DAEMON|CODE_EXTERNAL_TOOL_GUARD)_TOKEN$/),
};

/**
 * Whether all of `hosts` withhold a variable. A file that several hosts read has to work as it does on each
 * of them.
 */
export function isWithheldBy(hosts: string[], name: string, value: string, settings: Fields): boolean {
  return (
    hosts.length > 0 && hosts.every((host) => WITHHOLDING_RULES[host]?.(name.toUpperCase(), value, settings))
  );
}

/** Returns the variables that a Codex CLI entry asks to inherit, in its `env_vars`. */
export function requestedVariables({ fields: { env_vars: listed } }: HostServerEntry): string[] {
  return (Array.isArray(listed) ? listed : []).map((each) => String(isRecord(each) ? each.name : each));
}
