// What a search of `filter_tools` costs once its index is there.
import { pipeline, type Tool } from "@toolpipe/core";
import { metaTools } from "@toolpipe/envelope";
import { compare, type Row } from "./measure.js";

const VERBS = ["list", "create", "delete", "update", "export", "compare", "watch"];
const THINGS = ["order", "oven", "recipe", "invoice", "supplier", "shift", "delivery", "loaf", "customer"];

function toolAt(index: number): Tool {
  const [verb, thing] = [VERBS[index % VERBS.length], THINGS[index % THINGS.length]];
  return {
    name: `shop${index}_${verb}_${thing}`,
    description: `Lets you ${verb} the ${thing} of bakery ${index}. It needs the rights of a manager, and gives what it has done as JSON.`,
    inputSchema: {
      type: "object",
      properties: { id: { type: "string", description: `The id of the ${thing}` } },
    },
  };
}

export async function run(): Promise<Row[]> {
  const pipe = pipeline([metaTools()]);
  const call = { name: "filter_tools", arguments: { query: "remove the late orders of a customer" } };
  const search = (tools: Tool[]) => pipe.run(call, () => ({ content: [] }), { tools });
  const rows: Row[] = [];
  let latest = 1e6;
  for (const length of [50, 5000]) {
    const tools = Array.from({ length }, (_, index) => toolAt(index));
    const name = `a search of ${length.toLocaleString("en")} tools, against one that has to build its index`;
    rows.push(
      await compare(
        name,
        () => search(tools),
        () => search(tools.with(0, toolAt(latest++))),
        0.5,
      ),
    );
  }
  return rows;
}
