/** A text, a query that counts its records by a field, and the answer to that. */
export interface LargeText {
  text: string;
  jq: string;
  answer: string;
}

const STATES = ["closed", "open", "waiting"];
const stateOf = (n: number): string => STATES[n % 7 === 0 ? 0 : 1 + (n % 2)] as string;
const timeOf = (n: number): string => new Date(1.7e12 + n * 5000).toISOString();

/** As many records as make a text of this size, and how many of them have each state. */
function recordsOf(size: number, write: (n: number) => string): { records: string[]; answer: string } {
  const records: string[] = [];
  for (let length = 0; length < size; length += (records.at(-1) as string).length + 1)
    records.push(write(records.length));
  const counts = STATES.map((state) => records.filter((_, n) => stateOf(n) === state).length);
  return { records, answer: JSON.stringify(counts) };
}

export const LARGE_TEXTS: Record<string, (size: number) => LargeText> = {
  JSON(size) {
    const { records, answer } = recordsOf(size, (id) =>
      JSON.stringify({
        id,
        title: `The oven on shelf ${id} is cold`,
        state: stateOf(id),
        labels: ["bug", `p${id % 4}`],
        user: { login: `baker${id % 50}` },
        created_at: timeOf(id),
      }),
    );
    return { text: `{"items":[${records}]}`, jq: ".items | group_by(.state) | map(length)", answer };
  },
  CSV(size) {
    const { records, answer } = recordsOf(size, (id) =>
      [
        id,
        `customer ${((id * 7919) % 100_003).toString(36)}`,
        stateOf(id),
        (id % 9999) / 100,
        timeOf(id).slice(0, 10),
        id % 7,
      ].join(),
    );
    return {
      text: `id,name,state,amount,day,count\n${records.join("\n")}`,
      jq: "group_by(.state) | map(length)",
      answer,
    };
  },
  log(size) {
    const { records, answer } = recordsOf(
      size,
      (id) =>
        `${timeOf(id)} ${id % 997 ? "INFO" : "ERROR"} ${stateOf(id)} order=${id} took ${id % 900} ms on oven-${id % 12}`,
    );
    return { text: records.join("\n"), jq: 'group_by(split(" ")[2]) | map(length)', answer };
  },
};
