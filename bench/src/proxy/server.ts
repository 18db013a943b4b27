// A stdio server that does no more than parse and stringify, so that the proxy's share shows.
import { readFileSync } from "node:fs";
import { noisePng } from "../noise-png.js";
import { eachLine } from "./lines.js";

const images = new Map<number, string>();

function content({
  size,
  line,
  file,
  data,
}: {
  size?: number;
  line?: string;
  file?: string;
  data?: string;
}): object {
  if (data) return { type: "text", text: String(data.length) };
  if (file) return { type: "text", text: readFileSync(file, "utf8") };
  if (!size) return { type: "text", text: "Three loaves of rye" };
  if (line) return { type: "text", text: line.repeat(size / line.length) };
  if (!images.has(size)) images.set(size, noisePng(size));
  return { type: "image", mimeType: "image/png", data: images.get(size) };
}

eachLine(process.stdin, (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined) return;
  let result: object | undefined;
  if (method === "tools/call") result = { content: [content(params.arguments)] };
  else if (method === "tools/list") result = { tools: [{ name: "get", inputSchema: { type: "object" } }] };
  else if (method === "initialize") {
    const serverInfo = { name: "bench", version: "1" };
    result = { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo };
  }
  const answer = result ? { result } : { error: { code: -32601, message: "Method not found" } };
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", id, ...answer })}\n`);
});
