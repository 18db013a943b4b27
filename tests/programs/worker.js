// A Cloudflare Worker that workerd.test.ts runs. It passes a result through core and four middleware, and
// prints the responses and which of Node's globals exist. The test also calls `exercise` in Node, to compare.
import { annotationPreserver } from "@toolpipe/annotation-preserver";
import { pipeline } from "@toolpipe/core";
import { checkMiddleware } from "@toolpipe/core/testing";
import { mediaGate } from "@toolpipe/media-gate";
import { metaForwarder } from "@toolpipe/meta-forwarder";
import { structuredMerger } from "@toolpipe/structured-merger";

export async function exercise(result) {
  const entries = [];
  const store = { put: async (entry) => String(entries.push(entry)), get: async (id) => entries[id - 1] };
  const pipe = pipeline([
    metaForwarder(),
    annotationPreserver(),
    structuredMerger(),
    mediaGate({ maxDimension: 4, store }),
  ]);
  const sent = [];
  const transport = {
    start: async () => {},
    close: async () => {},
    send: async (message) => void sent.push(message),
  };
  const wrapped = pipe.wrapTransport(transport);
  wrapped.onmessage = ({ id, method }) =>
    wrapped.send({ jsonrpc: "2.0", id, result: method === "tools/call" ? result : { tools: [] } });
  await wrapped.start();
  const requests = [
    ["tools/call", { name: "shot" }],
    ["resources/read", { uri: "toolpipe://store/1" }],
  ];
  for (const [id, [method, params]] of requests.entries()) {
    transport.onmessage({ jsonrpc: "2.0", id, method, params });
    while (sent.length <= id) await new Promise((resolve) => setTimeout(resolve));
  }
  await checkMiddleware(pipe);
  return sent.map((message) => message.result);
}

export default {
  async test(_, { RESULT }) {
    const globals = ["process", "Buffer", "require"].filter((name) => name in globalThis);
    console.log(JSON.stringify({ globals, answers: await exercise(RESULT) }));
  },
};
