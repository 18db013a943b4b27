import { budget } from "@toolpipe/budget";
import { pipeline } from "@toolpipe/core";
import { textOf } from "@toolpipe/core/kit";
import { memoryStore } from "@toolpipe/store";

const orders = Array.from({ length: 20_000 }, (_, id) => ({
  id,
  state: id % 5000 === 7 ? "late" : "sent",
  loaves: 1 + (id % 6),
}));
const text = JSON.stringify({ orders, next_cursor: "page-2" });
const server = () => ({ content: [{ type: "text" as const, text }] });
const pipe = pipeline([budget({ maxTokens: 4000, store: memoryStore() })]);

const { content, _meta = {} } = await pipe.run({ name: "list_orders" }, server);
const { id } = _meta["toolpipe/cut"] as { id: string };
const [start = "", note = ""] = content.map(textOf);
console.log(`${start.slice(0, 81)} …`);
console.log(note.replaceAll(id, "…"));

const jq = '[.orders[] | select(.state == "late") | .id]';
const answer = await pipe.run({ name: "read_result", arguments: { id, jq } }, server);
console.log(jq, "gives", textOf(answer.content[0]));
