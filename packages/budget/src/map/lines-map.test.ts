import { cutDown, times } from "@toolpipe/fixtures/asking";
import { expect, test } from "vitest";

/** Request ids of letters alone are all different, and yet no line is rare for its own. */
const requestId = (n) => [...String(n * 7919)].map((digit) => "qwertzuiop"[digit]).join("");
const usual = (n) =>
  `2026-03-01T10:00:00.${n % 1000}Z INFO ${n % 2 ? "baked" : "sold"} loaf ${n} request=${requestId(n)}`;

test("a log's map has its lines' number, its errors folded, its rare lines and its last", async () => {
  const lines = times(9000, (n) =>
    n % 1000 === 500 ? `2026-03-01T10:00:00Z ERROR oven ${n} timed out` : usual(n),
  )
    .with(7000, "2026-03-01T11:00:00Z FATAL the bakery is on fire")
    .with(3000, "2026-03-01T11:00:00Z INFO switching to the spare generator");
  const { map, shown, example, ask } = await cutDown(`${lines.join("\n")}\n`);
  expect(map.slice(0, 13).toSpliced(1, 1)).toEqual([
    "Map of the whole result: 9000 lines, by level: INFO 8990, ERROR 9, FATAL 1. For jq, . is the array of its lines.",
    "Errors and warnings, the worst first:",
    `7001: ${lines[7000]}`,
    `501: ${lines[500]} [9 like it, the last in line 8501]`,
    "Last lines:",
    ...[8995, 8996, 8997, 8998, 8999].map((n) => `${n + 1}: ${lines[n]}`),
    "Rare lines:",
    `3001: ${lines[3000]}`,
  ]);
  expect(map[13]).toBe("Commonest lines:");
  expect([shown.length < 1000, shown.at(-1)]).toEqual([true, "\n"]);
  expect(await ask(example)).toContain(`7001: ${lines[7000]}`);
});

test.each([
  "panic: runtime error: index out of range",
  "Traceback (most recent call last):",
  "java.lang.NullPointerException: no dough",
  "E0301 10:00:00.1 7 oven.go:12] no heat",
  'time=10:00 level=error msg="no heat"',
  '10.0.0.1 - - "GET /rye HTTP/1.1" 503 0',
  "\x1b[31mERROR\x1b[0m no heat",
  `${"padding ".repeat(200)}ERROR far into a line`,
])("%j is found among the errors", async (line) => {
  const { map } = await cutDown(times(2000, usual).with(999, line).join("\n"));
  expect(map.slice(2, 4)).toEqual([
    "Errors and warnings, the worst first:",
    expect.stringMatching(/^1000: /),
  ]);
  expect(map[3]).toContain(line.slice(-7));
});

test("errors that have no room are counted, and the last line is still there", async () => {
  const { map } = await cutDown(
    times(4000, (n) => `10:00:00 ERROR ${requestId(n % 200)} is ${requestId((n % 200) + 300)}`).join("\n"),
  );
  const listed = map.filter((line) => line.includes("[20 like it")).length;
  expect(map).toEqual(
    expect.arrayContaining([
      `(${4000 - listed * 20} more such lines are left out.)`,
      expect.stringMatching(/^4000: /),
    ]),
  );
});

test("lines with no time or level are mapped too, if they repeat", async () => {
  const { map, shown } = await cutDown(
    times(5000, (n) => `step ${n} went through without trouble`).join("\n"),
  );
  expect([
    map[0].includes("5000 lines"),
    map.includes("5000: step 4999 went through without trouble"),
    shown.length < 1000,
  ]).toEqual([true, true, true]);
});

const SENTENCES = [
  "The baker proves the dough overnight, and bakes at five.",
  "Rye needs a sour, a long rest and a hot oven!",
];

test.each([
  ["paragraphs", times(400, (n) => `Part ${n}. ${SENTENCES.join(" ")}`).join("\n\n")],
  ["sentences with one comma each", times(600, (n) => SENTENCES[n % 2]).join("\n")],
  ["one line", SENTENCES.join(" ").repeat(400)],
  ["Japanese", "パン屋は毎朝五時に生地を焼き始めます。\n".repeat(900)],
])("prose in %s fills its budget, and has no map", async (_, prose) => {
  const { shown, map } = await cutDown(prose);
  expect([Buffer.byteLength(shown) > 10_500, map]).toEqual([true, []]);
});

test("source code nearly fills it, and its classes are not taken for errors", async () => {
  const code = times(
    900,
    (n) => `${requestId(n)}(${requestId(n + 1)}).catch(() => new Error(${requestId(n + 2)}));`,
  ).join("\n");
  const { shown, map } = await cutDown(code);
  expect([shown.length > 10_000, map[0].includes("900 lines"), map[2]]).toEqual([true, true, "Last lines:"]);
});

test("an error among sentences is in a map all the same", async () => {
  const { map } = await cutDown(
    times(900, (n) => SENTENCES[n % 2])
      .with(700, "FATAL the oven is out")
      .join("\n"),
  );
  expect(map).toContain("701: FATAL the oven is out");
});

test("a file's name is no error", async () => {
  const { note } = await cutDown(
    times(900, (n) => `/usr/lib/${n}/${["libgpg-error.so", "Error.pm"][n % 2]}`).join("\n"),
  );
  expect([note.includes("Last lines"), note.includes("Errors and")]).toEqual([true, false]);
});

test.each([
  (status) => `10.0.0.1 - - "GET /rye HTTP/1.1" ${status} 0`,
  (status) => `10:00:00 served status_code=${status}`,
  (status) => `${status > 200 ? "E" : "I"}0301 10:00:00.1 7 oven.go:12] heat`,
])(
  "an error that differs from the other lines only in a number is not folded into them (%#)",
  async (line) => {
    const { map } = await cutDown(times(2000, (n) => line(n === 999 ? 503 : 200)).join("\n"));
    expect(map[3]).toBe(`1000: ${line(503)}`);
  },
);

test.each([3, 6, 60])(
  "every error is named before any comes again from one of %i services",
  async (services) => {
    const messages = [
      "the statement was rejected: there is no column flour_weight in the table of recipes, so nothing is read",
      "the statement was rejected: a row with this key is there already in the table of deliveries",
      "the card was declined",
      "the card was stolen",
      ...times(
        8,
        (n) =>
          `oven ${requestId(n + 50)} reports ${requestId(n + 70)} ${requestId(n + 90)} ${"after a long wait ".repeat(9)}`,
      ),
    ];
    const log = times(6000, (n) =>
      n % 2 && n > 99 && n < 5900
        ? `10:00:00 ERROR login: the session cache timed out for ${n}`
        : `10:00:00 ERROR ${requestId(Math.floor(n / 24) % services)}-service: ${messages[(n >> 1) % 12]}`,
    );
    const { map } = await cutDown(log.join("\n"));
    const errors = map.slice(0, map.indexOf("Last lines:")).join("\n");
    for (const message of ["session cache", ...messages]) expect(errors).toContain(message.slice(0, 45));
  },
);
