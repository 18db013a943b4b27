// What `mcpTools` does with the option `budget`: views that are cut, and the tool that reads on.
import {
  type Middleware,
  pipeline,
  type Store,
  type Tool,
  type ToolCall,
  type ToolResult,
} from "@toolpipe/core";
import {
  CUT_KEY,
  encodeBase64,
  estimateTokens,
  inlineUri,
  isRecord,
  jsonEqual,
  pageServerOf,
  payloadBlock,
  servePages,
  unpack,
} from "@toolpipe/core/kit";
import type { MediaLimits } from "@toolpipe/media-gate";
import { type BoundTool, READER } from "../bound-tool.js";
import type { ViewBudget } from "../options.js";
import { joinTexts, type Part, piecesOf, type Target, textOfView } from "../view.js";
import { cutPieces, viewBudget } from "./cut-view.js";
import { byNoteId, readingEverywhere, storeFor } from "./shelves.js";

/** Calls a server's own `read_result`. */
export type AskServer = (
  args: Record<string, unknown>,
  id?: string,
  signal?: AbortSignal,
) => Promise<ToolResult>;

export interface Reading {
  /** What the model sees of a result. `ask` is for a server that has a `read_result` of its own. */
  view(result: ToolResult, from: { call: ToolCall; signal?: AbortSignal; ask?: AskServer }): Promise<Part[]>;
  reader(servers: AskServer[]): BoundTool;
}

const DESCRIPTION_END = " With the id of an image or a file that was withheld, it gives that.";

/** Which server's note each id was in, so that the servers need not all be shown it. */
const serverOf = byNoteId<WeakRef<AskServer>>();
const NAMED_ID = new RegExp(`${READER} \\{"id":"([^"]{1,200})"`, "g");

/** The latest reader of each store. Lists of tools that are joined then have one tool twice, and not two of one name. */
const latest = new WeakMap<Store, { settings: unknown[]; countTokens: unknown; reader: BoundTool }>();

export async function readingFor(budget: ViewBudget, target: Target, limits?: MediaLimits): Promise<Reading> {
  const { maxTokens, countTokens = estimateTokens } = budget;
  const own = await storeFor("results", budget.store);
  const store = readingEverywhere(own);
  servePages(store, "*", async (request, context) => {
    const { data, mimeType } = request.entry;
    const tiles = pageServerOf(own, mimeType);
    return (
      tiles?.(request, context) ?? { content: [payloadBlock(encodeBase64(data), mimeType, inlineUri(0))] }
    );
  });
  const stage = viewBudget(budget, store);
  const pipe = pipeline([stage]);
  const { description, inputSchema } = await toolAddedBy(stage);

  const view: Reading["view"] = async (result, { call, signal, ask }) => {
    let parts = joinTexts(piecesOf(result, target, limits));
    if (countTokens(textOfView(parts)) > maxTokens) {
      // Half of a gateway's envelope can't be read, so the result inside it is cut.
      const inner = unpack(result, call)?.result ?? result;
      parts = joinTexts(
        await cutPieces(piecesOf(inner, target, limits), pipe, inner._meta?.[CUT_KEY], signal),
      );
    }
    if (ask)
      for (const [, id = ""] of textOfView(parts).matchAll(NAMED_ID)) serverOf.set(id, new WeakRef(ask));
    return parts;
  };

  const readerWith = (servers: AskServer[]): BoundTool => ({
    name: READER,
    description: description + DESCRIPTION_END,
    schema: inputSchema,
    isReader: true,
    async call(input, callId, signal) {
      const call = { name: READER, arguments: isRecord(input) ? input : {} };
      // An id from before a restart is in no table, but with one server it can only be that one's.
      const server =
        serverOf.get(String(call.arguments.id))?.deref() ?? (servers.length === 1 ? servers[0] : undefined);
      let ask: AskServer | undefined;
      const passOn = (): Promise<ToolResult> => {
        ask = server as AskServer;
        return ask(call.arguments, callId, signal);
      };
      const tools = server ? [{ name: READER, inputSchema }] : [];
      const result = (await pipe.run(call, passOn, { signal, tools })) as ToolResult;
      return { result, parts: await view(result, { call, signal, ask }) };
    },
  });

  return {
    view,
    reader(servers) {
      if (servers.length > 0) return readerWith(servers);
      const [settings, known] = [[String(maxTokens), target, limits], latest.get(own)];
      if (known?.countTokens === countTokens && jsonEqual(known.settings, settings)) return known.reader;
      const reader = readerWith([]);
      latest.set(own, { settings, countTokens, reader });
      return reader;
    },
  };
}

async function toolAddedBy(stage: Middleware): Promise<Tool> {
  const lister: Middleware = {
    name: "lister",
    result: async (result, context) => ({ ...result, structuredContent: await context.tool(READER) }),
  };
  return (await pipeline([lister, stage]).transform({ content: [] })).structuredContent as unknown as Tool;
}
