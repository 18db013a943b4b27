// A model writes the query in a resource's address as it would any argument, and a program encodes it. Both are read.
import { clip } from "../slice.js";
import { QUERY_NAMES } from "./query.js";

const TEXT_NAMES = ["grep", "search", "jq"];
const SHOWN_LENGTH = 200;

export interface Address {
  values: Record<string, string>;
  /** What is wrong with the query. */
  fault?: string;
  /** How it was read, where it could have meant something else. */
  remark?: string;
  /** Whether a `+` was read as a space, with no other sign that the value is encoded. */
  isGuess?: boolean;
}

/** Reads what follows the `?`. An `&` ends a value only before a name and `=`, and a `%` that starts no escape is itself. */
export function readAddress(query: string): Address {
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

    // A value with a space of its own has no + that stands for one.
    const hasOpenPlus = written.includes("+") && !/ |%20/.test(written);
    isGuess ||= hasOpenPlus && isForm && !written.includes("%");
    // A log has escapes and `&offset=` of its own. A jq program that is encoded all through can only have been meant so.
    const isEncodedProgram = name === "jq" && (isForm || isSameEncoding(encodeURIComponent(value), written));
    const mayBeText = /%[0-9a-f]{2}/i.test(written) || index < pairs.length - 1;
    isInDoubt ||= hasOpenPlus || (TEXT_NAMES.includes(name) && mayBeText && !isEncodedProgram);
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
