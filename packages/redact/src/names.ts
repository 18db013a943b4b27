// Decides whether a name, such as a JSON key, a variable or a column label, suggests that its value is a
// secret. The last word decides: `password_hint` is a hint, and `max_tokens` is a count.

/**
 * How strongly a name suggests a secret, from strongest to weakest.
 * - `listed`: the user has given the name in `keys`, so everything under it is redacted.
 * - `secret`: a password or the like, whose value may be any word.
 * - `token`: often a secret, but also a term of parsers and options, so a plain word stays.
 * - `key`: a secret only if the value looks random.
 * - `id`: as often an id as a key, so the value has to look more random than a hash or a UUID.
 */
export type SecretNameKind = "listed" | "secret" | "token" | "key" | "id";

/**
 * A cheap first filter: every name that the built-in rules match contains one of these, in upper or lower
 * case.
 */
export const KEYWORDS =
  "pass|kennwort|contrase|senha|pw|secret|token|key|auth|cred|cookie|sess|sid|sig|salt|pepper|psk|hmac|pat(?![a-z])";
export const HAS_KEYWORD = new RegExp(KEYWORDS, "i");
/** A text with more spaces than this is a sentence, not a name. */
const MAX_SPACES = 3;

/**
 * Each rule is tried on the name's words, in lower case and separated by spaces. The first match decides, and
 * `undefined` means that the name is not a secret's.
 */
const RULES: [RegExp, SecretNameKind | undefined][] = [
  // A boolean flag, or the name of a secret that is stored elsewhere.
  [
    /^(?:has|is|use|show|hide|forgot|allow|enable|requires?) (?!pass$)|(?:existing|pull|tls|external) secret$/,
    undefined,
  ],
  // Cursors and request ids stay, because a model needs them to fetch the next page or to repeat a request.
  [
    /(?:^| )(?:(?:next|prev)?page|paging|pagination|next|prev|previous|continuation|continue|cursor|marker|sync|delta|skip|resume|resumption|scroll|start|starting|forward|backward|progress|cancel|cancellation|idempotency|request|change|lock|lease|task|version|design|bos|eos|pad|unk) ?token$/,
    undefined,
  ],
  // Public keys, and keys in the sense of identifiers.
  [
    /(?:^| )(?:pub|public|publishable|site|host|ssh|gpg|kms|foreign|partition|sort|range|hash|row|cache|idempotency|dedup|dedupe|unique|object|s3|file|blob|project|issue|item|component|node|style|group|next|last|start|evaluated) ?keys?$/,
    undefined,
  ],
  [
    /(?:pass ?(?:wor[dt]|wd|phrase|code)|kennwort|senha|contrase ?n?a|secret)(?: (?:confirm|confirmation|value|string|text|plain|b64|base64|prod|production|dev|staging|live|test|old|new))?$/,
    "secret",
  ],
  [/(?:api|secret|secret access) ?key(?: base)?$|(?:access|refresh|auth|api|bearer|bot) ?token$/, "secret"],
  [
    /(?:db|sql|pg|redis|smtp|mail|ftp|ssh|ldap|bind|admin|root|user|become|proxy|store|key|require|default|auth) ?(?:pass|pwd?)$|^(?:masterauth|pwd)$/,
    "secret",
  ],
  [
    /token(?: (?:value|string|prod|production|dev|staging|live|test|old|new))?$|(?:^| )(?:pass|passwords|pwd?|psk|credentials?|authorization)$/,
    "token",
  ],
  [
    /(?:private|(?<!user )signing|encryption|master|license|licence|access|app|auth|account|shared|client|subscription|hmac|jwt|admin) ?key(?: data)?$/,
    "token",
  ],
  [/^(?:keys?|sig|signature)$|(?:tokens|secrets|session)$/, "id"],
  [
    /(?: keys?|apikeys|(?:^| )(?:auth|auth user info|hmac|pat|salt|pepper|cookie|creds?)|amz signature|goog signature)$|^(?:sessionid|phpsessid|jsessionid|connect sid)$/,
    "key",
  ],
];

/** Classifies a name by the built-in rules. Returns `undefined` if the name doesn't suggest a secret. */
export function kindOfName(name: string): SecretNameKind | undefined {
  if (!HAS_KEYWORD.test(name) || name.split(" ").length > MAX_SPACES + 1) return undefined;
  const words = name
    .replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z]{2})/g, "$1$3 $2$4")
    .toLowerCase()
    .replace(/[^a-z\d]+/g, " ")
    .replace(/ ?\d{1,2} ?$/, "")
    .trim();
  return RULES.find(([rule]) => rule.test(words))?.[1];
}
