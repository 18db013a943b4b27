import { cutDown, times } from "@toolpipe/fixtures/asking";
import { describe, expect, test } from "vitest";

describe("in JSON with escapes", () => {
  const rows = times(1500, (id) => ({ id, name: "Smith", note: "" }))
    .with(700, { id: 700, name: 'Müller "Ann" 🥖', note: "C:\\data\\new" })
    .with(900, { id: 900, name: "https://shop.test/a", note: '{"city":"K\\u00f6ln"}' });
  const json = rows
    .map((row) =>
      JSON.stringify(row).replace("ü", "\\u00fc").replace("🥖", "\\ud83e\\udd56").replaceAll("/", "\\/"),
    )
    .join("\n");

  test.each([
    ['müller "ann" 🥖', "M\\u00fc", ".[700].name"],
    ['Müller \\"Ann\\"', "M\\u00fc", ".[700].name"],
    ["M\\u00fcller", "M\\u00fc", ".[700].name"],
    ["C:\\data\\new", "C:", ".[700].note"],
    ["shop.test/a", "shop.test", ".[900].name"],
    ['"city":"Köln"', '\\"city', ".[900].note"],
  ])("search finds %s once, where it is written", async (search, written, path) => {
    const lines = (await (await cutDown(json)).ask({ search })).split("\n");
    expect([lines[0].split(" ", 2), lines.length]).toEqual([[`${json.indexOf(written)}:`, path], 2]);
  });

  test.each([
    ["Müller", 1],
    ["C:\\\\data", 1],
    ["\\\\u00fc", 1],
    ["^(?!.*Müller)", 1499],
    ['"note":"[^"]', 2],
  ])("grep %s matches %i lines", async (grep, count) => {
    expect(await (await cutDown(json)).ask({ grep })).toContain(`[${count} of 1500 lines match`);
  });
});

describe("in a coloured log", () => {
  const log = times(2000, (n) =>
    n === 1234 ? `\x1b[1;31mERROR\x1b[0m\tcrate dropped` : "\x1b[32mINFO\x1b[0m crate packed\x1b[K",
  ).join("\n");

  test("a line is found as the map shows it", async () => {
    const { map, ask, jq } = await cutDown(log);
    const [, line] = /^1235: (.*)/m.exec(map.join("\n"));
    expect(await ask({ search: line })).toContain(
      `${log.indexOf("ERROR")}: line 1235: ERROR crate dropped\n`,
    );
    expect(await ask({ grep: "^ERROR\\b" })).toBe("1235: ERROR\tcrate dropped\n[1 of 2000 lines match.]");
    expect(await jq('map(select(startswith("ERROR"))) | length')).toEqual({
      output: "1",
      remarks: expect.stringContaining("colour"),
    });
  });

  test.each([
    ["32", 0],
    ["^(?!INFO)", 1],
    ["\\x1b\\[1;31m", 1],
  ])("the codes count only for an expression that names them: %s", async (grep, count) => {
    expect(await (await cutDown(log)).ask({ grep })).toContain(`[${count} of 2000 lines match`);
  });
});

test("a backslash that is no escape hides nothing", async () => {
  const { ask } = await cutDown(times(2000, (n) => `copied C:\\temp\\new${n}`).join("\n"));
  for (const query of [{ search: "temp\\new1999" }, { grep: "temp.new1999" }])
    expect(await ask(query)).toContain("new1999");
});
