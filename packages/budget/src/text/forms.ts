// A model sees values as the map (the outline of a cut result) shows them: without terminal colour codes, and
// with escapes decoded. So a search also looks at the text in those forms, and translates each match back to
// its offset in the original text.

/** One form of a text in which to search. */
export interface SearchableText {
  text: string;
  /**
   * Returns a function that translates an offset in this form to the offset in the original text. That
   * function must be called with increasing offsets.
   */
  offsetMapper(): (offset: number) => number;
}

/** A terminal's control sequences, such as those for colours, and its links. */
// biome-ignore lint/suspicious/noControlCharactersInRegex: these codes are made of control characters
const COLOUR = /\x1b(?:\[[0-?]{0,60}[ -/]?[@-~]|\(B|\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\))/g;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a query may have the escape character itself
const MENTIONS_COLOUR = /\x1b|\\(?:x1b|u001b|033)|\[[\d;]+m/i;
/** Matches JSON's escapes, Markdown's escaped bar, and CSV's doubled quote unless that is an empty string. */
const ESCAPE = /\\(?:u[\dA-Fa-f]{4}|["\\/bfnrt|])|(?<![,;|:[\s]|^)""|""(?![,;|:}\]\s]|$)/g;

export function withoutColour(text: string): string {
  return text.includes("\x1b") ? text.replace(COLOUR, "") : text;
}

/** Whether a query itself contains a colour code, so that the codes must stay in the searched text. */
export function mentionsColour(query: string): boolean {
  return MENTIONS_COLOUR.test(query);
}

export function hasEscapes(text: string): boolean {
  return text.includes("\\") || text.includes('""');
}

/**
 * Yields the distinct forms of a text: as it is written; with its strings as `JSON.stringify` would write
 * them; with its escapes decoded; and with them decoded twice, for JSON inside a JSON string.
 */
export function* formsOf(text: string, keepsColour: boolean): Generator<SearchableText> {
  const shown = (form: SearchableText): SearchableText =>
    keepsColour || !form.text.includes("\x1b") ? form : rewritten(form, COLOUR, () => "");
  const written = shown({ text, offsetMapper: () => (offset) => offset });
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

/** Decodes the escapes of characters that JSON doesn't require to be escaped, such as "ü" and "/". */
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

/**
 * Derives a new form by replacing each match of a pattern. Its offsets still translate to the original text.
 */
function rewritten(
  form: SearchableText,
  pattern: RegExp,
  replace: (found: string) => string,
): SearchableText {
  return {
    text: form.text.replace(pattern, replace),
    offsetMapper() {
      const [placeOf, edits] = [form.offsetMapper(), form.text.matchAll(pattern)];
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
