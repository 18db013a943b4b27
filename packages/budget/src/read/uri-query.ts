// Parses the query in a stored result's URI, as in `toolpipe://store/ID?grep=ERROR`. A model writes values
// unencoded, as it would any argument, while a program percent-encodes them. Both ways are accepted.
import { clip } from "../slice.js";
import { QUERY_NAMES } from "./query.js";

/** The arguments whose values are free text. */
const TEXT_NAMES = ["grep", "search", "jq"];
const SHOWN_LENGTH = 200;

export interface ParsedUriQuery {
  values: Record<string, string>;
  /** An error message, if the query is invalid. */
  fault?: string;
  /** Tells the model how the query was parsed, if it was ambiguous. */
  remark?: string;
  /** Whether a `+` was read as a space, although nothing else shows that the value is encoded. */
  isGuess?: boolean;
}

/**
 * Parses what follows the `?`. An `&` ends a value only before a name and `=`, and a `%` that starts no
 * escape is literal. A `+` is a space only if the whole value is as `URLSearchParams` would write it.
 */
export function parseUriQuery(query: string): ParsedUriQuery {
  const values: Record<string, string> = {};
  const pairs = query.split(/&(?=\w+=)/);
  let isInDoubt = false;
  let isGuess = false;
  for (const [index, pair] of pairs.entries()) {
    const [, name = pair, written] = /^(\w+)=(.*)$/s.exec(pair) ?? [];
    if (written === undefined || !QUERY_NAMES.includes(name)) {
      const fault = `There is no query "${name.slice(0, 40)}". Give ${QUERY_NAMES.map((each) => `${each}=`).join(", ")}. An & in a value is written %26.`;
      return { values: {}, fault };
    }
    if (name in values) return { values: {}, fault: `${name} is given twice.` };
    const asForm = decode(written);
    const isForm = isSameEncoding(new URLSearchParams({ v: asForm }).toString(), `v=${written}`);
    const value = isForm ? asForm : decode(written.replaceAll("+", "%2B"));
    values[name] = value;

    // A `+` is ambiguous unless the value writes a space in another way.
    const hasAmbiguousPlus = written.includes("+") && !/ |%20/.test(written);
    isGuess ||= hasAmbiguousPlus && isForm && !written.includes("%");
    // A pattern for a log may contain a literal `%20` or `&offset=`, so those are ambiguous too. A jq program
    // that is fully encoded is not: it can only have been meant as encoded.
    const isEncodedProgram = name === "jq" && (isForm || isSameEncoding(encodeURIComponent(value), written));
    const mayBeText = /%[0-9a-f]{2}/i.test(written) || index < pairs.length - 1;
    isInDoubt ||= hasAmbiguousPlus || (TEXT_NAMES.includes(name) && mayBeText && !isEncodedProgram);
  }
  if (!isInDoubt) return { values };
  const read = Object.entries(values).map(
    ([name, value]) => `${name} ${JSON.stringify(clip(value, SHOWN_LENGTH))}`,
  );
  const remark = `[The address was read as ${read.join(", ")}. In a value, write %25 for %, %26 for &, %2B for + and %20 for a space.]`;
  return { values, remark, isGuess };
}

function decode(value: string): string {
  return new URLSearchParams(`v=${value.replaceAll("&", "%26")}`).get("v") ?? "";
}

function isSameEncoding(a: string, b: string): boolean {
  return a.toLowerCase() === b.toLowerCase();
}
