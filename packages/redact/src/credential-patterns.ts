// The regular expressions for well-known credential formats, which `formats.ts` applies. None may take more
// than linear time: an unbounded run is either the last thing that has to match, or can't contain a second
// start of the same expression.

/**
 * Matches a prefix at the start of a word. A word may also start after JSON's `\n`, after `%20`, or after a
 * terminal colour code. The lookbehind comes after the prefix, so that the engine can skip most of a text.
 */
const start = (prefix: string, inWord = "A-Za-z0-9"): string =>
  String.raw`${prefix}(?<=(?:^|[^${inWord}]|\\[nrt]|%[0-9A-Fa-f]{2}|[[;]\d{0,3}m)${prefix})`;

const ALNUM = "[A-Za-z0-9]";
const WORD = String.raw`[\w-]`;

/**
 * Matches at least `count` characters. A plain `{20,}` keeps a counter, and overflows the stack on megabytes
 * of text.
 */
const atLeast = (count: number, characters: string): string => `${characters}{${count}}${characters}*`;

const PEM_HEADER = "-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----";

const BASE64 = "[A-Za-z0-9+/=]";
/**
 * What separates the lines of a PEM key: a space, or a line break (raw or JSON-escaped) with an optional
 * indent, diff marker or line number.
 */
const PEM_BREAK = String.raw`(?:(?:\r?\n|(?:\\r)?\\n){1,2}[ \t>#-]{0,40}(?:\d{1,6}[\t→:|] {0,40})?| )`;

export const PRIVATE_KEY = new RegExp(
  [
    `${PEM_HEADER}(?:(?!-----[BE])[^"]){8,20000}-----END [A-Z0-9 ]{10,40}-----`,
    // A key that is truncated before its END line.
    String.raw`${PEM_HEADER}(?:${PEM_BREAK}[\w-]{1,20}: [\w,-]{1,80}){0,2}${PEM_BREAK}${BASE64}{16}${BASE64}*(?:${PEM_BREAK}${BASE64}{16}${BASE64}*){0,400}(?:${PEM_BREAK}${BASE64}${BASE64}*(?=$|…|\.\.\.|["\r\n]))?`,
  ].join("|"),
  "g",
);

/** Credentials that can be recognised by their own prefix or shape. */
const TOKENS = [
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
  String.raw`(?:GOCSPX-|ya29\.(?:[a-z]\.)?)${atLeast(24, WORD)}`,
  `npm_${atLeast(36, ALNUM)}`,
  `pypi-AgE${atLeast(50, WORD)}`,
  `${start("hf_")}${atLeast(34, ALNUM)}`, // Hugging Face
  String.raw`SG\.${WORD}{22}\.${WORD}{43}`, // SendGrid
  `${start("key-")}[0-9a-f]{32}(?!${WORD})`, // Mailgun
  `${start("(?:ak|api|key|tok)_live_")}${atLeast(20, ALNUM)}`,
  // Docker Hub, DigitalOcean, Shopify, Linear, Notion, Groq, Grafana, Supabase, Sonar, Databricks, Perplexity, Replicate, xAI
  `${start("(?:dckr_pat_|do[opr]_v1_|shp(?:at|ss|ca|pa)_|lin_api_|ntn_|gsk_|gl(?:sa|c)_|sbp_|sb_secret_|sq[apu]_|dapi|pplx-|r8_|xai-)")}(?=${WORD}{0,30}\\d)${ALNUM}${atLeast(23, WORD)}`,
  // Vault, Atlassian, Sentry, Postman, Tailscale, New Relic, Doppler, age
  String.raw`(?:hv[sb]\.|ATATT3|sntry[su]_|PMAK-|tskey-|NRAK-|dp\.(?:st|pt)\.|AGE-SECRET-KEY-1)${atLeast(24, String.raw`[\w=+/-]`)}`,
  String.raw`:AA(?<=\d{8}:AA)${WORD}{33}(?![\w-])`, // Telegram, after the bot's id
];

/** The rest of a command line, up to one of its options. */
const UP_TO = String.raw`[^\r\n|;&]{0,200}? `;
/**
 * A word of a command line, or the inside of a quoted one. The preceding pattern has already consumed any
 * opening quote.
 */
const ARGUMENT = String.raw`(?:(?<=')[^'\r\n]{1,200}|(?<=")[^"\\\r\n]{1,200}|[^\s"'\\\x60-][^\s"'\\\x60]{0,200})`;

/**
 * Secrets that are recognised by the text before them, their "lead". Each pattern has one capture group,
 * which is the lead and is not redacted.
 */
const AFTER_A_LEAD = [
  String.raw`([Bb]earer )(?=[A-Za-z_.~+/-]{0,60}\d)${atLeast(16, String.raw`[\w.~+/-]`)}=*`,
  String.raw`(hooks\.slack\.[\w.]{1,30}/services/)T\w{1,20}/B\w{1,20}/\w\w*`,
  String.raw`(/api/webhooks/\d{15,22}/)${atLeast(40, WORD)}`, // Discord
  // The password in a URL. It may contain characters that a URL doesn't allow there, unless it could be read
  // as a port followed by a path.
  String.raw`(://[\w.~%+$-]{0,200}(?:@[\w.-]{1,100})?:)(?!\d{1,5}(?:[/?#,;|)\]]|$))(?:[^\s/?#"\\]{1,200}|[^\s@"\\]{1,200})(?=@[\w[$<{/-])`,
  String.raw`(:)(?<=["'=\s]\w{1,40}:)[^\s"'\\:]{1,100}(?=@(?:tcp|unix)\()`, // A MySQL connection string in Go
  String.raw`((?:curl|wget|lftp)${UP_TO}(?:-u ?|--user[ =])["']?[\w.@$\{\}-]{1,80}[:,])${ARGUMENT}`,
  `((?:mysql|mariadb)${UP_TO}-p["']?)${ARGUMENT}`,
  `((?:sshpass|(?:docker|podman|registry|az|oc|cf) login|mongo(?:sh|dump|restore)?(?= ))(?:${UP_TO}| )-p ?["']?)${ARGUMENT}`,
  `((?:redis-cli${UP_TO}-a|(?:isakmp|(?:tacacs|radius)[^\\r\\n]{0,60}?(?:\\r?\\n(?: [^\\r\\n]{0,60}\\r?\\n){0,2}?)?) key(?: [0-7])?|ldap[a-z]{3,6}${UP_TO}-w|sqlcmd${UP_TO}-P|snmp-server community) ["']?)${ARGUMENT}`,
  String.raw`((?:sqlplus|expdp|impdp)${UP_TO}\w{1,40}/)[^\s@"'\\]{1,100}(?=@)`,
  String.raw`((?:ConvertTo-SecureString(?: -String)?|(?:IDENTIFIED|identified)(?: (?:WITH|with) \w{1,40})? (?:BY|by)) ["'])${ARGUMENT}`,
  String.raw`((?:auth ?= ?|BasicAuth|Credentials?|\.login)\(["'][^"'\r\n]{1,80}["'], ?["'])${ARGUMENT}`,
  String.raw`((?:getConnection|mysqli?_connect|new (?:mysqli|PDO))\([^,\r\n]{1,200}, ?["'][^"'\r\n]{1,80}["'], ?["'])${ARGUMENT}`,
  String.raw`(net use${UP_TO}/user:\S{1,80} |sonar\.login=|\.login\((?:key|token)=["'])(?!/)${ARGUMENT}`,
  String.raw`(echo ["']?[\w-]{1,40}:)[^\s"'\\]{1,100}(?=["']? ?\| ?(?:sudo )?chpasswd)`,
  `(htpasswd -[a-zA-Z]{0,4}b[a-zA-Z]{0,4} (?:[^ ]{1,200} ){2})${ARGUMENT}`,
  `("random_password"[^]{0,800}?"result": ?")${ARGUMENT}`, // Terraform's state
  String.raw`(:(?<=(?:^|\n)[\w.*-]{1,100}:)(?:\d{4,5}|\*):[\w*-]{1,60}:[\w*-]{1,60}:)[^\s"\\]{4,100}(?=\r?\n|$)`, // .pgpass
];

/**
 * All of the formats above in one pattern. The secret is the match without its lead, which is the captured
 * text at its start.
 */
export const WELL_KNOWN = new RegExp([...TOKENS, ...AFTER_A_LEAD].join("|"), "g");

/**
 * A private key written as a list of its lines, in JSON or in code. Each line is redacted separately, so that
 * it remains a string.
 */
export const KEY_AS_STRINGS = new RegExp(
  String.raw`${PEM_HEADER}(?:(?:\\n)?["'][\s,+]{0,80}["']${BASE64}{1,100}(?=(?:\\n)?["']|$)){1,400}`,
  "g",
);
export const PEM_LINE = new RegExp(`^${BASE64}{1,100}\\s*$`);
export const STARTS_KEY = new RegExp(`^\\s*${PEM_HEADER}\\s*$`);

/** A `Cookie` or `Set-Cookie` header. Any cookie in it may identify a session, whatever its name. */
export const COOKIES = /cookie["']?:[^\r\n]{1,8192}/gi;
