// A model writes the query in a resource's address as it would any argument, and a program encodes it. Both are read.

const NAMES = ["offset", "lines", "grep", "context", "search", "jq", "page"];

const PLUS_AS_SPACE = "[Each + in the address was read as a space. For a plus sign, write %2B.]";
const PLUS_AS_PLUS = "[Each + in the address was read as a plus sign. For a space, write %20.]";

export interface Address {
  values: Record<string, string>;
  /** What is wrong with the query. */
  fault?: string;
  /** How it was read, where it could have meant something else. */
  remark?: string;
}

/** Reads what follows the `?`. An `&` ends a value only before a name and `=`, and a `%` that starts no escape is itself. */
export function readAddress(query: string): Address {
  const address: Address = { values: {} };
  for (const pair of query.split(/&(?=\w+=)/)) {
    const [, name = pair, written] = /^(\w+)=(.*)$/s.exec(pair) ?? [];
    if (written === undefined || !NAMES.includes(name)) {
      const fault = `There is no query "${name.slice(0, 40)}". Give ${NAMES.map((each) => `${each}=`).join(", ")}. An & in a value is written %26.`;
      return { values: {}, fault };
    }
    if (name in address.values) return { values: {}, fault: `${name} is given twice.` };
    const asForm = decode(written);
    const isForm =
      new URLSearchParams({ v: asForm }).toString().toLowerCase() === `v=${written}`.toLowerCase();
    address.values[name] = isForm ? asForm : decode(written.replaceAll("+", "%2B"));
    // A value with a space of its own has no + that stands for one.
    if (written.includes("+") && !/ |%20/.test(written))
      address.remark = isForm ? PLUS_AS_SPACE : PLUS_AS_PLUS;
  }
  return address;
}

function decode(value: string): string {
  return new URLSearchParams(`v=${value.replaceAll("&", "%26")}`).get("v") ?? "";
}
