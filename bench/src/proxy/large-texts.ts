// Generates large texts in each format that `budget` can map.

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

const GROUPED = "group_by(.state) | map(length)";
/** Counts the lines that end in each state, in a text whose `.` is its lines. */
const IN_LINES = `[${STATES.map((state) => `(map(select(contains("is ${state}"))) | length)`)}]`;
const sentenceOf = (id: number): string =>
  `The oven on shelf ${id} is ${stateOf(id)}, and has been so since the morning.`;

/** A text of one record after the other, between a start and an end. */
function written(
  jq: string,
  write: (id: number) => string,
  start = "",
  end = "",
): (size: number) => LargeText {
  return (size) => {
    const { records, answer } = recordsOf(size, write);
    return { text: start + records.join("\n") + end, jq, answer };
  };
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
  YAML: written(
    `.items | ${GROUPED}`,
    (id) =>
      `- id: ${id}\n  title: The oven on shelf ${id} is cold\n  state: ${stateOf(id)}\n  labels:\n  - bug\n  - p${id % 4}\n  user:\n    login: baker${id % 50}\n  created_at: "${timeOf(id)}"`,
    "kind: List\nitems:\n",
  ),
  "Python's rows": written(
    GROUPED,
    (id) =>
      `{'id': ${id}, 'title': 'The oven on shelf ${id} is cold', 'state': '${stateOf(id)}', 'paid': True, 'note': None, 'at': '${timeOf(id)}'},`,
    "[",
    "]",
  ),
  "an aligned table": written(
    "group_by(.STATE) | map(length)",
    (id) =>
      [`oven-${id}`, "1/1", stateOf(id), `${id % 7} (20m ago)`].map((cell) => cell.padEnd(14)).join("") +
      `node-${id % 12}`,
    "NAME          READY         STATE         RESTARTS      NODE\n",
  ),
  "labelled records": written(
    "group_by(.State) | map(length)",
    (id) =>
      `ID: ${id}\nSubject: The oven on shelf ${id} is cold\nState: ${stateOf(id)}\nDate: ${timeOf(id)}\n`,
  ),
  "a diff": written('group_by(.path | split("/")[0]) | map(length)', (id) => {
    const path = `${stateOf(id)}/${id}.ts`;
    const lines = [..."   -++   "].map((sign, line) => `${sign}  const tray${line} = oven.bake(${id});`);
    return [
      `diff --git a/${path} b/${path}`,
      `--- a/${path}`,
      `+++ b/${path}`,
      "@@ -1,7 +1,8 @@",
      ...lines,
    ].join("\n");
  }),
  Markdown: written(
    IN_LINES,
    (id) =>
      `${id % 10 ? "###" : "##"} Oven ${id}\n\n${sentenceOf(id)}\n\n* \`heat\` takes degrees, from 50 to 300.\n\n\`\`\`js\noven.heat(${id});\n\`\`\`\n`,
  ),
  HTML: written(
    IN_LINES,
    (id) =>
      `<h2 id="s${id}">Oven ${id}</h2>\n<p class="state">${sentenceOf(id)} <a href="/ovens/${id}">Details</a></p>`,
    "<!DOCTYPE html>\n<html>\n<body>\n",
    "\n</body>\n</html>",
  ),
  "source code": written(
    IN_LINES,
    (id) =>
      `class Oven${id}:\n    """${sentenceOf(id)}"""\n\n    def heat(self, degrees):\n        return self.coil.set(degrees) + ${id}\n\n`,
  ),
  "a page's tree": written(
    IN_LINES,
    (id) =>
      `  - heading "Oven ${id}" [level=2] [ref=e${id}1]\n  - paragraph [ref=e${id}2]:\n    - text: ${sentenceOf(id)}\n    - link "Details" [ref=e${id}3]:\n      - /url: /ovens/${id}`,
    "- main [ref=e1]:\n",
  ),
  "an indented tree": written(
    IN_LINES,
    (id) =>
      `  [FRAME] "Oven ${id}" #${id}:1 layout=layout_${id % 90}\n    [GROUP] "Body" #${id}:2\n      [TEXT] #${id}:3 text="${sentenceOf(id)}"`,
    '[CANVAS] "Ovens" #0:1\n',
  ),
  XML: written(
    IN_LINES,
    (id) =>
      `  <entry id="${id}">\n    <title>Oven ${id}</title>\n    <summary>${sentenceOf(id)}</summary>\n  </entry>`,
    '<?xml version="1.0"?>\n<feed>\n',
    "\n</feed>",
  ),
};
