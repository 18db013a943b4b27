import { pipeline } from "@toolpipe/core";
import { metaTools } from "@toolpipe/envelope";
import MiniSearch from "minisearch";
import { expect, onTestFinished, test, vi } from "vitest";

const tool = (name, description, more) => ({ name, description, inputSchema: { type: "object" }, ...more });
const TOOLS = [
  tool("weather", "查询城市的天气预报"),
  tool("orders", "列出今天的面包订单"),
  tool("trains", "東京のホテルを検索します"),
  tool("korean", "날씨를 조회합니다"),
  tool("thai", "ค้นหาร้านอาหารใกล้เคียง"),
  tool("hindi", "मौसम की जानकारी"),
  tool("delete_directory", "Deletes a directory."),
  tool("make_folder", "Makes a folder."),
  tool("remove_label", "Removes a label."),
  tool("delete_label", "Deletes a label."),
  tool("get_oven", "Gets an oven."),
  tool("get_me", "Gets the baker."),
  tool("parseHTMLTable", undefined),
  tool("t1", null, { title: "Sourdough timer" }),
  tool("t2", 7, {
    inputSchema: { type: "object", properties: { grain: { enum: ["spelt", 1, null] }, odd: null } },
  }),
  tool("t3", "", { inputSchema: { type: "object", properties: { at: { description: "Degrees Celsius" } } } }),
  tool("constructor", "toString __proto__"),
];

async function search(args, tools = TOOLS) {
  const { content } = await pipeline([metaTools()]).run({ name: "filter_tools", arguments: args }, () => {}, {
    tools,
  });
  return JSON.parse(content[0].text).tools;
}

test.each([
  ["天气", "weather"],
  ["我想看订单", "orders"],
  ["ﾎﾃﾙ", "trains"],
  ["날씨", "korean"],
  ["อาหาร", "thai"],
  ["मौसम", "hindi"],
  ["deleting directories", "delete_directory"],
  ["erase a folder", "delete_directory"],
  ["remove label", "remove_label"],
  ["delete label", "delete_label"],
  ["get me", "get_me"],
  ["get me the oven", "get_oven"],
  ["html", "parseHTMLTable"],
  ["sourdough", "t1"],
  ["spelt", "t2"],
  ["celsius", "t3"],
  ["__proto__ constructor", "constructor"],
  ["what is the", undefined],
  ["?!", undefined],
])("the search %j finds %s first", async (query, name) => {
  expect((await search({ query }))[0]?.name).toBe(name);
});

test.each([
  "\n    Heats an oven.\n\n    Args:",
  "\r\n\r\nHeats an oven.\r\nMore.",
  "---\nHeats an oven.\n---",
])("the summary of %j is its first line with words", async (description) => {
  expect(await search({}, [tool("heat", description)])).toEqual([
    { name: "heat", summary: "Heats an oven." },
  ]);
});

test("an index serves each search of the same tools, and no search of others", async () => {
  const built = vi.spyOn(MiniSearch.prototype, "addAll");
  onTestFinished(() => built.mockRestore());
  const bakery = (grain) => [tool("bake", `Bakes ${grain}.`), tool("sell", "Sells what is baked.")];
  expect(await search({ query: "barley" }, bakery("barley"))).toHaveLength(1);
  expect(await search({ query: "baking", pattern: "s*" }, bakery("barley"))).toHaveLength(1);
  expect(built).toHaveBeenCalledTimes(1);
  expect(await search({ query: "barley" }, bakery("millet"))).toEqual([]);
  expect(built).toHaveBeenCalledTimes(2);
});
