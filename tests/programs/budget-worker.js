// A Cloudflare Worker that workerd.test.ts runs. It cuts a large result with `forHost` and its default store,
// and prints the note, a search of the stored result and a jq query on it.
import { forHost } from "@toolpipe/hosts";

export default {
  async test() {
    const pipe = forHost("generic");
    const text = `name,price\n${Array.from({ length: 2000 }, (_, n) => `loaf-${n},${n}\n`).join("")}`;
    const { content, _meta } = await pipe.transform({ content: [{ type: "text", text }] });
    const { id } = _meta["toolpipe/cut"];
    const read = async (args) =>
      (await pipe.run({ name: "read_result", arguments: { id, ...args } }, () => ({}))).content[0].text;
    console.log(
      JSON.stringify([
        content.at(-1).text,
        await read({ search: "loaf-1500" }),
        await read({ jq: "length" }),
      ]),
    );
  },
};
