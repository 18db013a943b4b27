// What `mcpTools` does with the option `budget`: views that are cut, and the tool that reads on.

import { estimateTokens, readerTool } from "@toolpipe/budget/reader";
import { type Middleware, pipeline, type Store, type ToolCall, type ToolResult } from "@toolpipe/core";
import {
  encodeBase64,
  inlineUri,
  isOwnEntry,
  PAGE_HOOK,
  type PageServer,
  payloadBlock,
  READ_RESULT,
  readerCallsIn,
  unpack,
} from "@toolpipe/core/internal";
import { isRecord, jsonEqual } from "@toolpipe/core/kit";
import type { MediaLimits } from "@toolpipe/media-gate";
import type { BoundTool } from "../bound-tool.js";
import type { ViewBudget } from "../options.js";
import { joinTexts, type Part, piecesOf, type Target, textOfView } from "../view.js";
import { readingEverywhere } from "./any-store.js";
import { cutPieces, viewBudget } from "./cut-view.js";
import { type AskServer, servers, storeFor } from "./registry.js";

export interface Reading {
  /** What the model sees of a result. `ask` is for a server that has a `read_result` of its own. */
  view(result: ToolResult, from: { call: ToolCall; signal?: AbortSignal; ask?: AskServer }): Promise<Part[]>;
  reader(servers: AskServer[]): BoundTool;
}

const DESCRIPTION_END = " With the id of an image or a file that was withheld, it gives that.";

/** The latest reader of each store. Lists of tools that are joined then have one tool twice, and not two of one name. */
const latest = new WeakMap<Store, { settings: unknown[]; countTokens: unknown; reader: BoundTool }>();

export async function readingFor(budget: ViewBudget, target: Target, limits?: MediaLimits): Promise<Reading> {
  const { maxTokens, countTokens = estimateTokens } = budget;
  const own = await storeFor("results", budget.store);
  const pipe = pipeline([
    { ...viewBudget(budget, readingEverywhere(own)), [PAGE_HOOK]: serveFile } as Middleware,
  ]);

  const view: Reading["view"] = async (result, { call, signal, ask }) => {
    let parts = joinTexts(piecesOf(result, { ...target, call }, limits));
    if (countTokens(textOfView(parts)) > maxTokens) {
      // Half of a gateway's envelope can't be read, so the result inside it is cut.
      const inner = unpack(result, call)?.result ?? result;
      parts = joinTexts(
        await cutPieces(piecesOf(inner, { ...target, call: {} }, limits), pipe, inner, signal),
      );
    }
    if (ask) for (const id of readerCallsIn(result)?.ids ?? []) servers.set(id, ask);
    return parts;
  };

  function readerWith(asks: AskServer[]): BoundTool {
    const { description, inputSchema } = readerTool(READ_RESULT, { passesOn: asks.length > 0 });
    return {
      name: READ_RESULT,
      description: description + DESCRIPTION_END,
      schema: inputSchema,
      isReader: true,
      async call(input, callId, signal) {
        const call = { name: READ_RESULT, arguments: isRecord(input) ? input : {} };
        // An id from before a restart is in no table, but with one server it can only be that one's.
        const server = servers.get(String(call.arguments.id)) ?? (asks.length === 1 ? asks[0] : undefined);
        let ask: AskServer | undefined;
        const passOn = (): Promise<ToolResult> => {
          ask = server as AskServer;
          return ask(call.arguments, callId, signal);
        };
        const tools = server ? [{ name: READ_RESULT, inputSchema }] : [];
        const result = (await pipe.run(call, passOn, { signal, tools })) as ToolResult;
        return { result, parts: await view(result, { call, signal, ask }) };
      },
    };
  }

  return {
    view,
    reader(asks) {
      if (asks.length > 0) return readerWith(asks);
      const [settings, known] = [[String(maxTokens), target, limits], latest.get(own)];
      if (known?.countTokens === countTokens && jsonEqual(known.settings, settings)) return known.reader;
      const reader = readerWith([]);
      latest.set(own, { settings, countTokens, reader });
      return reader;
    },
  };
}

/** Gives back an image or a file that was taken out of a history. A plan of tiles, and a PDF that a server's note has named, are left to that server. */
const serveFile: PageServer = ({ entry, id }) =>
  isOwnEntry(entry) || servers.get(id)
    ? undefined
    : Promise.resolve({ content: [payloadBlock(encodeBase64(entry.data), entry.mimeType, inlineUri(0))] });
