// An SDK v1 client of the example server, with a custom middleware, and one that keeps keys away from the model.
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { pipeline } from "@toolpipe/core";
import { redact } from "@toolpipe/redact";
import { stripColours } from "./strip-colours.js";

const client = new Client({ name: "shopper", version: "1.0.0" });
pipeline([redact({ patterns: /sk-\w+/ }), stripColours()], {
  onChange: (change) => console.error(change),
}).attach(client);

const server = fileURLToPath(new URL("server.js", import.meta.url));
await client.connect(new StdioClientTransport({ command: process.execPath, args: [server] }));
console.log(
  JSON.stringify(await client.callTool({ name: "stock", arguments: { include_media: false } }), null, 2),
);
await client.close();
