// What a value looks like by itself: made up by a machine, chosen by a person, or neither.

const UUID = /^[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}$/i;
/** Words with digits that stand near passwords in any manual. */
const TECHNICAL_TERM =
  /^(?:argon2|pbkdf2|sha-?\d|md5|aes-?\d|rsa-?\d|oauth|base\d|utf-?\d|[hre]s\d{3}|tls|v?\d+\.\d|\d+-[a-z]|\d{4}-\d\d-\d\d)/i;
/** Calls, links, mentions and e-mail addresses. */
const NO_PASSWORD = /[\s\\]|\)[).\]$]|\]\(|^\d\*|\(\)|^[#@]\w+$|@[\w-]+\.[a-z]{2}/;
/** The words of messages, labels and code, which a passphrase seldom has. */
const OF_SENTENCES =
  /(?:^| )(?:is|are|was|be|to|of|for|from|or|not|no|if|as|by|with|must|should|can|can't|will|has|have|you|your|user|this|that|use|see|too|enter|await|new|de|du|le|la|ein|required|invalid|wrong|expired|missing|failed)(?: |$)/i;

const count = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;

/** Whether letters and digits, or the cases of letters, alternate as they do in no name. Hashes and ids do so too. */
export function looksRandom(value: string): boolean {
  if (value.length < 16 || /[^\w+/=.~:%|-]/.test(value)) return false;
  const turns = (run: string): number => count(run, /\d(?=[a-z])|[a-z](?=\d)/gi);
  const runs = value.match(/[a-z\d]{8,}/gi) ?? [];
  return UUID.test(value) || runs.some((run) => turns(run) >= 3) || hasShuffledCase(value);
}

/** Whether it is random, and is no hash, UUID or path. */
export function looksGenerated(value: string): boolean {
  return (
    /[a-z]/.test(value) && /[A-Z]/.test(value) && !/[.:]|^[a-z_-]{3,}\//.test(value) && looksRandom(value)
  );
}

/** In a name, a capital starts a word, and so has several small letters after it. */
function hasShuffledCase(value: string): boolean {
  const turns = count(value, /[a-z][A-Z]/g);
  const inWords = (value.match(/(?:^|[A-Z])[a-z]{3,}/g) ?? []).join("").length;
  return turns >= 3 && turns * 8 >= value.length && inWords < value.length * 0.45;
}

/** Whether it mixes kinds of characters as people do in a password, and not in a word. */
export function looksChosen(value: string): boolean {
  if (value.length < 6 || NO_PASSWORD.test(value) || TECHNICAL_TERM.test(value)) return false;
  const hasSymbol = /[!@#$%^&*+?~]./.test(value);
  const kinds = [/[a-z]/, /[A-Z]/, /\d/].filter((kind) => kind.test(value)).length + Number(hasSymbol);
  const isWordWithNumber = /^[a-z]{4,}(?:[-_][a-z]+)*[-_]?\d+[a-z]*!*$/.test(value);
  const isWordsWithDashes =
    /^[a-z]+(?:-[a-z]+){2,}$/.test(value) && !/pass|secret|token|key|cred|auth/.test(value);
  return (
    kinds >= 3 ||
    isWordWithNumber ||
    isWordsWithDashes ||
    (/^[a-z]{10,}$/i.test(value) && hasShuffledCase(value))
  );
}

/** For a value with spaces in it: whether it is no sentence and no label. */
export function looksLikePassphrase(value: string): boolean {
  const words = value.split(" ");
  const isNoise =
    value.length >= 32 && count(value, /[^\w\s./:-]/g) > 4 && words.length < 6 && /\d/.test(value);
  if (isNoise) return !/[{}=] | [{}=]|\n/.test(value);
  if (words.length > 10 || value.includes("\n") || OF_SENTENCES.test(value)) return false;
  const isOdd = (word: string): boolean =>
    /\d|[a-z][!@#$%^&*+~]+[a-z]/i.test(word) && !TECHNICAL_TERM.test(word);
  const isLabel = words.length < 4 && /pass|secret|token|key/i.test(value);
  return /^[a-z ]+$/.test(value)
    ? !isLabel
    : words.some(isOdd) && !/\d (?:char|digit|day|bit|byte)/.test(value);
}
