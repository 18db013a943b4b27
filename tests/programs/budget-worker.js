// `budget` with a store of the user's own, as a Worker's test. It prints the note, a search and a query.
import { budget } from "@toolpipe/budget";
import { pipeline } from "@toolpipe/core";

export default {
  async test() {
    const entries = [];
    const store = { put: async (entry) => String(entries.push(entry)), get: async (id) => entries[id - 1] };
    const pipe = pipeline([budget({ maxTokens: 1000, store })]);
    const text = `name,price\n${Array.from({ length: 2000 }, (_, n) => `loaf-${n},${n}\n`).join("")}`;
    const read = async (args) =>
      (await pipe.run({ name: "read_result", arguments: { id: "1", ...args } }, () => ({}))).content[0].text;
    const { content } = await pipe.transform({ content: [{ type: "text", text }] });
    console.log(
      JSON.stringify([content[1].text, await read({ search: "loaf-1500" }), await read({ jq: "length" })]),
    );
  },
};
