// Decides whether a value is a secret, given a name that suggests one. The name alone is not enough: source
// code, manuals and templates have the same names next to a type, a variable, a sentence or a placeholder.

import { looksGenerated, looksLikePassphrase, looksLikePassword, looksRandom } from "./appearance.js";
import type { SecretNameKind } from "./names.js";

/**
 * How a value is written, which says how certain it is to be the name's value. From most to least certain:
 * - `setting`: what follows `NAME=` in an environment, a command line or a URL.
 * - `literal`: a string.
 * - `bare`: an unquoted word, which may be code.
 * - `loose`: a word that is only near the name, as in a sentence.
 * - `next`: the string after the name in a list, which may just be another name.
 */
export type ValueSyntax = "setting" | "literal" | "bare" | "loose" | "next";

/** A name that suggests a secret, and how strongly it does so. */
export interface SecretName {
  name: string;
  kind: SecretNameKind;
}

const anyOf = (flags: string, ...parts: RegExp[]): RegExp =>
  new RegExp(parts.map(({ source }) => source).join("|"), flags);

/**
 * Harmless values that appear where a secret could: a template variable, a mask, a placeholder, a version, or
 * the address where the secret is stored.
 */
const NON_SECRET = anyOf(
  "i",
  /\[redacted\]|%5Bredacted%5D|\$\{[\w{]|\{\{|[#@]\{\w|<%|^\$\(|^%\w+%$|^%[(sdv]|^\{[\w.[\]]*\}$|^<[^>]*>?$|^\[[a-z ]+\]$|^__\w+__$|^@\w+@$/,
  /\*{3}|•{3}|x{5}|\.{3}$|…|^[ -/:-@[-`{-~]{0,4}$|^(\W)\1*$|^x+$|^\((?:sensitive|known|none|not|hidden)/,
  /^(?:[a-z]{2,4}[-_])?(?:your(?:api|secret|pass|token|key)|(?:your|insert|enter|replace|paste)[-_ ])|[-_ ]here$|^change[-_ ]?me$|placeholder|^redacted$/,
  /^[\^~>=v]*\d+\.\d+\.[\dx]+(?:-[\w.]+)?$|^api[- ][a-zà-ÿ]+$|^0x(?:[\da-f]{1,8}|[\da-f]{40})$/,
  /^(?:[a-z][\w+]{1,20}:\/\/|arn:|vault:|secretref:|env:|file:|ssm:|ref\+|ENC[[(]|@Microsoft\.|projects\/|~\/|\.{1,2}\/|[a-z]:\\|--[a-z])/,
);
/** A file path, or the name of a variable. */
const REFERENCE = anyOf(
  "",
  /^\/(?:[a-z]|[A-Z][a-z]{3})[a-z.-]*(?:\/|$)|^[\w./-]+\.(?:pem|key|p12|json|ya?ml|txt|env|[jt]s|py)$/,
  /^\$?[A-Z][A-Z\d]*(?:_[A-Z\d]+)*_[A-Z]+$|^\$[A-Z_\d]+$|^\$env:|^\$[A-Za-z_]*(?:[Pp]ass|[Pp]w|[Ss]ecret|[Tt]oken|[Kk]ey|_)[A-Za-z_]*$/,
  /^(?!.*secret)[a-z_]+_(?:key|token)$/,
);
/** Ordinary words that follow such names: types, states, settings and labels. */
const PLAIN_SETTING = new RegExp(
  `^(?:${[
    "true|false|yes|no|on|off|null|nil|none|undefined|empty|unset|set|n/a|tbd|todo|unknown|default|auto|required|optional",
    "enabled|disabled|hidden|masked|filtered|removed|omitted|encrypted|hashed|bcrypt|scrypt|present|missing|valid|invalid",
    "incorrect|expired|revoked|changed|unchanged|updated|ok|error|failed|read|write|inherit|include|omit|same-origin",
    String.raw`string|str|text|varchar|char|bytes?|bytea|int|integer|number|bool|boolean|any|never|void|object|u?int\d+(?:array)?|[iu]\d+`,
    "bearer|basic|password|passwort|kennwort|contraseña|senha|wachtwoord|пароль|密码|パスワード|비밀번호|token",
  ].join("|")})!?$`,
  "i",
);
/**
 * The authentication scheme that precedes the credential in an `Authorization` header. It is not redacted.
 */
const SCHEME =
  /^(?:bearer|basic|token|api-?key|key|bot|ssws|splunk|negotiate|ntlm|oauth|geniekey|zoho-oauthtoken) +(?=\S+$)/i;
/** Words that are typical in the names of variables and types that hold secrets. */
const VARIABLE_WORDS = /pass|pw|secret|token|key|cred|auth|hash|str|type|value|option|config|input|buffer/i;
const LIKE_A_NAME = /^[a-z]{1,20}[_-][a-z]{1,20}[_-]|^[a-z_-]{1,40}\d?$|^[a-z_]{1,40}_\d{1,4}$/;
/** Design tools call the name of a colour, a font or a size a "token". */
const DESIGN_TOKEN =
  /^(?:font|text|typography|colou?r|bg|background|surface|border|radius|shadow|spacing|space|size)(?:[-.](?:[a-z]+|\d{1,4}(?:x[ls])?))+$/;
/** Only this many characters of a value are examined, which keeps the time linear. */
const JUDGED_LENGTH = 256;

/**
 * The index at which the secret starts within a value, or `undefined` if the value is not a secret. The index
 * is 0 unless a scheme such as `Bearer` comes first.
 */
export function secretStart(named: SecretName, given: string, syntax: ValueSyntax): number | undefined {
  if (syntax === "next") return LIKE_A_NAME.test(given) ? undefined : secretStart(named, given, "loose");
  // Under a name that the user has listed in `keys`, any value is a secret.
  if (named.kind === "listed" && syntax !== "loose") return 0;
  const start = given.slice(0, JUDGED_LENGTH);
  // A value that was wrapped over several lines, or that ends in a line break, is judged by its first line.
  const judged = /^(\S+)(?:\r?\n[ \t]*\S*)+$/.exec(start)?.[1] ?? start;
  const scheme = SCHEME.exec(judged)?.[0] ?? "";
  const value = judged.slice(scheme.length);
  if (isHarmless(named.name, value) || ((syntax === "bare" || syntax === "loose") && isCode(value)))
    return undefined;
  const isSecret = scheme ? isCredential(value) : looksSecretEnough(named, value, syntax);
  return isSecret ? scheme.length : undefined;
}

function isHarmless(name: string, value: string): boolean {
  if (NON_SECRET.test(value) || REFERENCE.test(value) || PLAIN_SETTING.test(value)) return true;
  // A number can only be a password. Under any other name it is a count or an index.
  if (/^-?[\d.]{1,15}$/.test(value)) return value.length < 4 || !/pass|pw/i.test(name);
  // A value that only repeats its name is a constant, as in `API_KEY = "api_key"`, or a form's label.
  const lettersOf = (text: string): string => text.toLowerCase().replace(/[\s_.:-]/g, "");
  return value.length < 3 || lettersOf(name).endsWith(lettersOf(value));
}

/** Whether an unquoted word is source code: an expression, a variable or a type. */
function isCode(value: string): boolean {
  if (/\d/.test(value) && looksRandom(value) && !/^[a-z_]+\.[a-z_]+\./i.test(value)) return false;
  const isExpression =
    /^[([{<>|&!?:=/\\.+-]|^\*[A-Za-z_]|^[\w$.?:>!-]+[([<]|^[\w$]+(?:\?\.|->|::)|^[\w$]+[|&][\w$]+[|&]/.test(
      value,
    );
  const isPath = /^[@$]?[a-z_][\w$]*(?:[!?]?\.#?[\w$]+)+!?$|^[A-Za-z_]+(?:\.[A-Za-z_]+)+!?$/.test(value);
  const isVariable =
    /^\$\w+$/.test(value) || (/^@?[a-z_]+\d?[a-z_]*[!?]?$/i.test(value) && VARIABLE_WORDS.test(value));
  return isExpression || isPath || isVariable;
}

/**
 * Whether the word after a scheme such as `Bearer` is a credential, and not a variable or an ordinary word.
 */
function isCredential(value: string): boolean {
  return (
    value.length >= 8 &&
    (/[\d=]|[a-z][A-Z].*[a-z][A-Z]/.test(value) || (value.length >= 12 && !VARIABLE_WORDS.test(value)))
  );
}

/**
 * Whether a value looks enough like a secret. The weaker the name and the syntax, the more the value itself
 * has to show. From strong to weak, the built-in kinds of name are "secret", "token", "key" and "id".
 */
function looksSecretEnough({ name, kind }: SecretName, value: string, syntax: ValueSyntax): boolean {
  if (kind === "token" && DESIGN_TOKEN.test(value)) return false;
  if (kind === "id") return value.length >= 30 && looksGenerated(value);
  // A credential may be a user name, then `:` or `/`, and then the password.
  const [, afterUser] = (/auth|cred/i.test(name) && /^[\w.@-]+[:/]([^\s/]*\d[^\s/]*)$/.exec(value)) || [];
  if (looksRandom(value) || (afterUser && looksLikePassword(afterUser))) return true;
  // Some secrets contain spaces. Google's app passwords are four groups of four letters, and WordPress keys
  // are random characters.
  if (/\s/.test(value)) {
    const mayBePhrase =
      kind === "secret" ||
      /^[a-z]{4}(?: [a-z]{4}){3}$/.test(value) ||
      (value.length >= 32 && /\d/.test(value) && value.split(" ").length < 6);
    return syntax !== "loose" && mayBePhrase && looksLikePassphrase(value);
  }
  if (kind === "key")
    return value.length >= 32 && (value.match(/[^\w./:-]/g)?.length ?? 0) > 4 && looksLikePassword(value);
  if (syntax === "loose") return kind !== "token" && looksLikePassword(value);
  if (kind === "secret" || looksLikePassword(value)) return true;
  // A token without a digit may be a parser's token, unless it is set in an environment or is longer than
  // ordinary words.
  return (
    /^[\w-]{8,}$/.test(value) &&
    (syntax === "setting" || (/\d/.test(value) && /[a-z]/i.test(value)) || /^[a-z]{16,}$/.test(value))
  );
}

/**
 * Default passwords that the same text is likely to use in other senses, such as a product's name. Their
 * copies are not redacted.
 */
const COMMON_WORD =
  /^(?:postgres(?:ql)?|mysql|mariadb|mongo(?:db)?|redis|rabbitmq|elastic|grafana|keycloak|airflow|wordpress|minio(?:admin)?|docker|ubuntu|vagrant|admin|root|guest|user|test(?:ing)?|example|secret|development|text)$/i;

export function isCommonWord(value: string): boolean {
  return COMMON_WORD.test(value);
}
