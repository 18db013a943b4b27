import { file, pdf, saved } from "@toolpipe/fixtures/documents";
import { strict, through } from "@toolpipe/fixtures/helpers";
import { image, png, text } from "@toolpipe/fixtures/results";
import { forHost } from "@toolpipe/hosts";
import { redact } from "@toolpipe/redact";
import { describe, expect, test } from "vitest";

const BILL = await pdf(["Twelve pears are due"]);
const allText = ({ content }) => content.map((block) => block.text ?? "").join("\n");
const inJson = (data) => JSON.stringify({ name: "a", size: 12, content: data });

describe("a file that is base64 in a JSON text", () => {
  test.each([
    ["a PDF", BILL.toString("base64"), "Twelve pears"],
    ["a PDF in base64url", BILL.toString("base64url"), "Twelve pears"],
    ["a PDF in lines", BILL.toString("base64").replace(/.{60}/g, "$&\n"), "Twelve pears"],
    ["a docx", saved("menu.docx").toString("base64"), "Bäckerei menu"],
    ["a small ods", saved("ledger.odfpy.ods").toString("base64"), "North,02134"],
    ["an xls", saved("ledger.xlwt.xls").toString("base64"), "North,02134"],
    ["a CSV", btoa(`loaf,price\n${"rye,3\n".repeat(600)}`), "loaf,price"],
  ])(
    "is read as in structured content, and the text as it was sent is one call away: %s",
    async (_, data, words) => {
      const { answer } = strict([forHost("codex-cli")]);
      const shown = allText(await answer({ content: [text(inJson(data))] }));
      expect(shown).toContain(words);
      expect(shown).not.toContain(data.slice(0, 40));
      expect(JSON.parse(shown.split("\n")[0])).toMatchObject({
        name: "a",
        content: expect.stringContaining("its text follows"),
      });
      expect(allText(await answer({ content: [], structuredContent: { content: data } }))).toContain(words);

      const args = JSON.parse(/as the tool sent it, call read_result (\{.*?\})/.exec(shown)[1]);
      expect(
        (await answer(undefined, { call: { name: "read_result", arguments: args } })).content[0].text,
      ).toBe(inJson(data));
    },
  );

  test("becomes a block on a host that takes such files", async () => {
    const { content } = await through(forHost("gemini-cli"), {
      content: [text(inJson(BILL.toString("base64")))],
    });
    expect(content[1].resource).toMatchObject({ mimeType: "application/pdf", blob: BILL.toString("base64") });
  });

  test.each([
    ["it is a long cursor", "codex-cli", btoa(JSON.stringify({ after: "x".repeat(4000) }))],
    ["the client may be a program", undefined, BILL.toString("base64")],
  ])("stays if %s", async (_, host, data) => {
    const result = { content: [text(inJson(data))] };
    expect(await through(forHost(host), result)).toEqual(result);
  });

  test("can't be had at all if it holds a secret", async () => {
    const data = (await pdf([`ghp_${"a1B2".repeat(9)}`])).toString("base64");
    for (const sent of [{ content: [text(inJson(data))] }, { content: [], structuredContent: { data } }]) {
      const shown = allText(await through([forHost("codex-cli"), redact()], sent));
      expect(shown).toContain("holds a secret");
      expect(shown).not.toMatch(/a1B2|JVBER|read_result|toolpipe:\/\/store/);
    }
  });
});

test("a PDF's offer of pictures doesn't cost another text its original", async () => {
  const content = [file("a.pdf", BILL), text(inJson(png(90, 90)))];
  expect(allText(await through(forHost("codex-cli"), { content }))).toContain(
    "For the text as the tool sent it",
  );
});

test("the note on a file that is not read says so, and advises no image or audio", async () => {
  const shown = allText(
    await through(forHost("codex-cli"), { content: [file("a.bin", [0, 1, 2, 3], "application/x-sqlite3")] }),
  );
  expect(shown).toContain("it was not read");
  expect(shown).not.toMatch(/image|audio/);
});

test("an error that comes as a picture or a PDF arrives as text, less its secrets", async () => {
  const error = `No such file for ghp_${"a1B2".repeat(9)}`;
  const content = [image(btoa(error)), file("a.pdf", "<p>Please sign in</p>", "application/pdf")];
  const result = await through([forHost("gemini-cli"), redact()], { content });
  expect(result.content.filter(({ type }) => type === "image" || type === "resource")).toEqual([]);
  expect(allText(result)).toMatch(/No such file for.*Please sign in/s);
  expect(allText(result)).not.toContain("a1B2");
});

test("a tool that encodes a text gives its base64", async () => {
  const result = { content: [text(btoa("rye,3\n".repeat(600)))] };
  expect((await through(forHost("codex-cli"), result)).content).toEqual(result.content);
});

test("with redact, a long cursor in structured content can still be had as it was sent", async () => {
  const cursor = btoa(JSON.stringify({ after: "Shelf 7 ".repeat(500) }));
  const { answer } = strict([forHost("codex-cli"), redact()]);
  const shown = allText(await answer({ content: [], structuredContent: { cursor } }));
  const args = JSON.parse(/as the tool sent it, call read_result (\{.*?\})/.exec(shown)[1]);
  expect(allText(await answer(undefined, { call: { name: "read_result", arguments: args } }))).toContain(
    cursor,
  );
});
