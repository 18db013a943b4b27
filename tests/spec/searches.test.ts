import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { SCENE_SERVER } from "@toolpipe/fixtures/cases";
import { configFile, proxied } from "@toolpipe/fixtures/cli";
import { ROOT } from "@toolpipe/fixtures/helpers";
import { expect, test } from "vitest";

// Searches over real tools, as the mcpproxy-go project labelled them. They are not part of this repository.
const FILE = resolve(ROOT, process.env.RECORDED_RESULTS ?? "../shared/real", "tool-searches.json");
if (!existsSync(FILE)) console.warn(`Skipping the searches of real tools: there is no ${FILE}.`);

test.runIf(existsSync(FILE))("a page of five has at least 77% of the right tools", async () => {
  const { tools, queries } = JSON.parse(readFileSync(FILE, "utf8"));
  const listed = tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  const scene = await configFile({ page: { tools: listed } });
  const client = await proxied({ sdk: "v2" }, ["--meta-tools", "--", ...SCENE_SERVER, scene]);
  let recall = 0;
  for (const { query, tools: right } of queries) {
    const { content } = await client.callTool({ name: "filter_tools", arguments: { query } });
    const found = JSON.parse(content[0].text).tools.map(
      ({ name }) => tools.find((tool) => tool.name === name).id,
    );
    recall += right.filter((id) => found.includes(id)).length / right.length / queries.length;
  }
  expect(recall).toBeGreaterThanOrEqual(0.77);
});
