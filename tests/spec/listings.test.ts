import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { SCENE_SERVER } from "@toolpipe/fixtures/cases";
import { configFile, proxied } from "@toolpipe/fixtures/cli";
import { ROOT } from "@toolpipe/fixtures/helpers";
import Ajv from "ajv";
import { describe, expect, test } from "vitest";

// The tools of real servers, as LiveMCPBench recorded them. They are not part of this repository.
const FILE = resolve(ROOT, process.env.RECORDED_RESULTS ?? "../shared/real", "tool-listings.json");
const SERVERS = existsSync(FILE) ? JSON.parse(readFileSync(FILE, "utf8")) : undefined;
if (!SERVERS) console.warn(`Skipping the tools of real servers: there is no ${FILE}.`);
// Each name gets its server's index, since several servers have tools of the same name.
const TOOLS = Object.values(SERVERS ?? {}).flatMap((tools, server) =>
  tools.map((tool) => ({ ...tool, name: `${tool.name}_${server}` })),
);
const ajv = new Ajv({ strict: false });
const isValid = (schema) => ajv.validateSchema(schema);

describe.runIf(SERVERS).each(["v1", "v2"])("a %s client", (sdk) => {
  async function listed(flags) {
    const scene = await configFile({ page: { tools: TOOLS } });
    const client = await proxied({ sdk }, [...flags, "--", ...SCENE_SERVER, scene]);
    const tools = (await client.listTools()).tools.filter(({ name }) => name !== "read_result");
    expect(tools).toHaveLength(527);
    expect(tools.filter(({ inputSchema }) => !isValid(inputSchema))).toEqual([]);
    return tools;
  }

  test("that isn't recognised gets all tools, and each valid schema as it was", async () => {
    const tools = await listed([]);
    expect(tools.map(({ name }) => name)).toEqual(TOOLS.map(({ name }) => name));
    for (const [index, tool] of TOOLS.entries()) {
      if (isValid(tool.inputSchema)) expect(tools[index].inputSchema).toEqual(tool.inputSchema);
      expect(tools[index].outputSchema).toEqual(tool.outputSchema);
    }
  });

  test("gets all in the generic form, with their arguments and no reference", async () => {
    const tools = await listed(["--host", "generic"]);
    const namesIn = ({ inputSchema }) => Object.keys(inputSchema.properties ?? {});
    expect(tools.map(namesIn)).toEqual(TOOLS.map(namesIn));
    expect(JSON.stringify(tools)).not.toContain('"$ref"');
  });
});
