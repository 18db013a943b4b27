import { pipeline } from "@toolpipe/core";
import { watchChanges } from "@toolpipe/core/kit";
import { GROUPS, resultOf } from "@toolpipe/fixtures/real-hosts/rows";
import { image, text } from "@toolpipe/fixtures/results";
import { forHost, hostProfiles, shownOn } from "@toolpipe/hosts";
import { expect, test } from "vitest";

const BOTH = { content: [text("Rye", { _meta: { a: 1 } }), image()], structuredContent: { n: 3 } };
const LINK = { type: "resource_link", uri: "file:///a", name: "a" };

test.each([
  ["codex-cli", BOTH, [text('{"n":3}')]],
  ["claude-code", BOTH, [image(), text('{"n":3}')]],
  ["gemini-cli", BOTH, [text("Rye"), image()]],
  ["cline-cli", BOTH, [text(JSON.stringify(BOTH))]],
  ["cursor", { content: [text('{"n":3}')], structuredContent: { n: 3 } }, [text('{"n":3}')]],
  ["opencode", { content: [LINK] }, []],
  ["kiro", { content: [text("Rye"), LINK] }, []],
  [
    "codex-cli",
    { content: [text("😀".repeat(2999)), text("a😀"), text("b"), image()] },
    [text("😀".repeat(2999)), text("a"), image()],
  ],
])("%s shows its model what its profile says", (host, result, expected) => {
  expect(shownOn(hostProfiles[host], result)).toEqual(expected);
});

test.each(Object.keys(hostProfiles))("each change for %s has a reason", async (host) => {
  const changes = [];
  const watcher = {
    name: "watcher",
    callTool(call, next, context) {
      const soFar = watchChanges(context);
      return next(call).finally(() => changes.push(...soFar()));
    },
  };
  const pipe = pipeline([watcher, forHost(host)]);
  for (const [name, row] of Object.entries({ ...GROUPS.short, long: GROUPS.long.log_110000 })) {
    const tools = [{ name, inputSchema: { type: "object" }, ...row.definition }];
    await pipe.run({ name }, () => resultOf(row), { tools });
  }
  expect(changes.length).toBeGreaterThan(5);
  expect(changes.filter(({ reason }) => !reason)).toEqual([]);
});
