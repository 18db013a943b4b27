// A model sees a value as the map shows it: without a terminal's colour codes, and with its escapes read. So a search
// looks at the text in those forms too, and tells where each match is in the text as it is written.

export interface Form {
  text: string;
  /** Gives the function that finds an offset of this form in the written text. It is called with offsets that rise. */
  places(): (offset: number) => number;
}

/** A terminal's control sequences, such as those for colours, and its links. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: these codes are made of control characters
const COLOUR = /\x1b(?:\[[0-?]{0,60}[ -/]?[@-~]|\(B|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\))/g;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a query may have the escape character itself
const NAMES_COLOUR = /\x1b|\\(?:x1b|u001b|033)|\[[\d;]+m/i;
/** JSON's escapes, Markdown's escaped bar, and CSV's doubled quote where it is no empty string. */
const ESCAPE = /\\(?:u[\dA-Fa-f]{4}|["\\/bfnrt|])|(?<![,;|:[\s]|^)""|""(?![,;|:}\]\s]|$)/g;

export function withoutColour(text: string): string {
  return text.includes("\x1b") ? text.replace(COLOUR, "") : text;
}

/** Whether a query asks for colour codes themselves. */
export function namesColour(query: string): boolean {
  return NAMES_COLOUR.test(query);
}

export function hasEscapes(text: string): boolean {
  return text.includes("\\") || text.includes('""');
}

/**
 * The forms of a text, each once: as it is written, as `JSON.stringify` would write its strings, with its escapes
 * read, and with those read that JSON inside a string has.
 */
export function* formsOf(text: string, keepsColour: boolean): Generator<Form> {
  const shown = (form: Form): Form =>
    keepsColour || !form.text.includes("\x1b") ? form : rewritten(form, COLOUR, () => "");
  const written = shown({ text, places: () => (offset) => offset });
  yield written;
  if (!hasEscapes(text)) return;
  const plain = rewritten(written, ESCAPE, withoutNeedlessEscape);
  if (plain.text.length < written.text.length) yield plain;
  let last = written;
  for (let depth = 0; depth < 2; depth++) {
    const read = shown(rewritten(last, ESCAPE, characterOf));
    if (read.text.length >= Math.min(last.text.length, plain.text.length)) return;
    yield read;
    last = read;
  }
}

/** A text with the characters that JSON needn't escape, such as "ü" and "/", written as themselves. */
export function withoutNeedlessEscapes(text: string): string {
  return text.replace(ESCAPE, withoutNeedlessEscape);
}

function withoutNeedlessEscape(written: string): string {
  const character = /^\\[u/]/.test(written) ? characterOf(written) : "";
  return character >= " " && !/["\\\u2028\u2029]/.test(character) ? character : written;
}

function characterOf(written: string): string {
  return written === '""' || written === "\\|" ? (written[1] as string) : JSON.parse(`"${written}"`);
}

function rewritten(form: Form, pattern: RegExp, replace: (found: string) => string): Form {
  return {
    text: form.text.replace(pattern, replace),
    places() {
      const [placeOf, edits] = [form.places(), form.text.matchAll(pattern)];
      let [edit, shift] = [edits.next().value, 0];
      return (offset) => {
        for (; edit; edit = edits.next().value) {
          const { length } = replace(edit[0]);
          if (edit.index - shift + length > offset) break;
          shift += edit[0].length - length;
        }
        return placeOf(offset + shift);
      };
    },
  };
}
