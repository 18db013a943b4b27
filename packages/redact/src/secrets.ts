// The formats of well-known credentials. No expression here can take more than linear time: a run of any length is
// either the last thing that has to match, or can't hold a second start of the same expression.

/**
 * A prefix at the start of a word, which may also follow `\n` as JSON writes it, `%20`, or a terminal's colour code.
 * It looks back only after the prefix, since the engine can then skip most of a text.
 */
const start = (prefix: string, inWord = "A-Za-z0-9"): string =>
  String.raw`${prefix}(?<=(?:^|[^${inWord}]|\\[nrt]|%[0-9A-Fa-f]{2}|[[;]\d{0,3}m)${prefix})`;

const ALNUM = "[A-Za-z0-9]";
const WORD = String.raw`[\w-]`;

/** `{20,}` keeps a counter, which runs out of stack on megabytes. */
const atLeast = (count: number, characters: string): string => `${characters}{${count}}${characters}*`;

const PEM_HEADER = "-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----";

const TOKENS = [
  `${PEM_HEADER}(?:(?!-----[BE])[^"]){8,20000}-----END [A-Z0-9 ]{10,40}-----`,
  // One whose end is cut off.
  String.raw`${PEM_HEADER}(?:\s|\\[nr]){1,9}[A-Za-z0-9+/]{16}[A-Za-z0-9+/=\r\n\\]*`,
  String.raw`${start("eyJ", String.raw`\w-`)}${atLeast(8, WORD)}\.eyJ${WORD}*\.${WORD}*`, // JWT
  `${start("A[KS]IA")}[A-Z0-9]{16}(?![A-Z0-9])`, // AWS
  `gh[pousr]_${atLeast(30, ALNUM)}`, // GitHub
  `github_pat_${atLeast(22, String.raw`\w`)}`,
  `gl(?:pat|dt|rt|ptt)-${atLeast(20, WORD)}`, // GitLab
  String.raw`x(?:ox[abeprs]|app)-\d${atLeast(10, WORD)}`, // Slack
  `[sr]k_(?:live|test)_${atLeast(16, ALNUM)}`, // Stripe
  `whsec_${atLeast(24, "[A-Za-z0-9+/=]")}`,
  `${start("sk-")}(?:ant|proj|svcacct|admin|or-v1)-${atLeast(20, WORD)}`, // Anthropic, OpenAI, OpenRouter
  `${start("sk-")}(?:[a-z]{2,8}-)?${ALNUM}{20}${WORD}*`,
  `${start("AIza")}${WORD}{35}`, // Google
  String.raw`(?:GOCSPX-|ya29\.)${atLeast(24, WORD)}`,
  `npm_${atLeast(36, ALNUM)}`,
  `pypi-AgE${atLeast(50, WORD)}`,
  `${start("hf_")}${atLeast(34, ALNUM)}`, // Hugging Face
  String.raw`SG\.${WORD}{22}\.${WORD}{43}`, // SendGrid
];

/** Secrets that are known by what stands before them. That is the one group, and it stays. */
const AFTER_A_LEAD = [
  String.raw`([Bb]earer )(?=[A-Za-z_.~+/-]{0,60}\d)${atLeast(16, String.raw`[\w.~+/-]`)}=*`,
  String.raw`([Aa]uthorization\\?["']?: ?\\?["']?Basic )${atLeast(8, "[A-Za-z0-9+/]")}=*`,
  String.raw`(hooks\.slack\.com/services/)T\w{1,20}/B\w{1,20}/\w+`,
  // The password in a URL, unless it is plainly an example's.
  String.raw`(://[^\s/?#:@"\\]{0,200}:)(?!(?:pass(?:word)?|PASS(?:WORD)?|\*+)@|[<{]|\$\{)[^\s/?#"\\]{1,200}(?=@)`,
];

/** Each match is a secret, less the text of its groups, which is at its start. */
export const WELL_KNOWN = new RegExp([...TOKENS, ...AFTER_A_LEAD].join("|"), "g");

/** A secret access key of AWS looks like any base64, and is known by its name alone. */
export const WELL_KNOWN_KEYS = ["*secret_access_key"];
