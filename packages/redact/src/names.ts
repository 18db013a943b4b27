// What a name says of its value. The last word counts: `password_hint` is a hint, and `max_tokens` a count.

/**
 * - `listed`: the user has given the name in `keys`, so everything under it goes.
 * - `secret`: a password or the like, which may be any word.
 * - `token`: often a secret, but also a word of a parser or an option, so a plain word stays.
 * - `key`: a secret only if it looks random.
 * - `id`: as often an id as a key, so it has to look more random than a hash or a UUID does.
 */
export type Kind = "listed" | "secret" | "token" | "key" | "id";

/** Every name that has a kind by default has one of these in it, in any case. */
export const KEYWORDS =
  "pass|kennwort|contrase|senha|pw|secret|token|key|auth|cred|cookie|sess|sid|sig|salt|pepper|psk|hmac|pat(?![a-z])";
export const HAS_KEYWORD = new RegExp(KEYWORDS, "i");
/** More words are a sentence. */
const MAX_SPACES = 3;

/** Each is tried on a name's words, in lower case and with a space between them. The first that matches counts. */
const RULES: [RegExp, Kind | undefined][] = [
  // A switch, or the name of a secret that is kept elsewhere.
  [
    /^(?:has|is|use|show|hide|forgot|allow|enable|requires?) (?!pass$)|(?:existing|pull|tls|external) secret$/,
    undefined,
  ],
  // A model needs a cursor to go on, and a request's id to repeat it.
  [
    /(?:^| )(?:(?:next|prev)?page|paging|pagination|next|prev|previous|continuation|continue|cursor|marker|sync|delta|skip|resume|resumption|scroll|start|starting|forward|backward|progress|cancel|cancellation|idempotency|request|change|lock|lease|task|version|design|bos|eos|pad|unk) ?token$/,
    undefined,
  ],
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

export function kindOfName(name: string): Kind | undefined {
  if (!HAS_KEYWORD.test(name) || name.split(" ").length > MAX_SPACES + 1) return undefined;
  const words = name
    .replace(/([a-z\d])([A-Z])|([A-Z])([A-Z][a-z]{2})/g, "$1$3 $2$4")
    .toLowerCase()
    .replace(/[^a-z\d]+/g, " ")
    .replace(/ ?\d{1,2} ?$/, "")
    .trim();
  return RULES.find(([rule]) => rule.test(words))?.[1];
}
