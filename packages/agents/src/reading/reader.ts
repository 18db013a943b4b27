// This folder implements the option `budget` of `mcpTools`, which keeps one long result from filling the
// model's context. The model's view of such a result is cut, the whole is stored, and one tool, `read_result`
// (the "reader"), gives the model the rest, whichever client or store it came from.

import { estimateTokens, readerTool } from "@toolpipe/budget/reader";
import { type Middleware, pipeline, type Store, type ToolCall, type ToolResult } from "@toolpipe/core";
import {
  type EntryPageHandler,
  encodeBase64,
  inlineUri,
  isOwnEntry,
  PAGE_HOOK,
  payloadBlock,
  READ_RESULT,
  readerCallsIn,
  unpack,
} from "@toolpipe/core/internal";
import { isRecord, jsonEqual } from "@toolpipe/core/kit";
import type { MediaLimits } from "@toolpipe/media-gate";
import type { BoundTool } from "../bound-tool.js";
import type { ViewBudget } from "../options.js";
import { joinTexts, type ModelPart, type ModelTarget, piecesOf, textOfView } from "../view.js";
import { readingFromAllStores } from "./any-store.js";
import { cutPieces, viewBudget } from "./cut-view.js";
import { type ServerReaderCall, serverReaders, storeFor } from "./registry.js";

export interface BudgetedViewer {
  /**
   * What the model sees of a result, cut if it is too long. `serverReader` calls the server's own `read_result`, if it
   * has one.
   */
  view(
    result: ToolResult,
    from: { call: ToolCall; signal?: AbortSignal; serverReader?: ServerReaderCall },
  ): Promise<ModelPart[]>;
  /**
   * Makes the `read_result` tool. It forwards the ids that came from these servers to their own
   * `read_result`.
   */
  reader(servers: ServerReaderCall[]): BoundTool;
}

const DESCRIPTION_END = " With the id of an image or a file that was withheld, it gives that.";

/**
 * The latest `read_result` tool made for each store, which is reused if its settings are the same. Tool lists
 * that are concatenated then have the same tool twice, and not two different tools with one name.
 */
const latestReaders = new WeakMap<Store, { settings: unknown[]; countTokens: unknown; reader: BoundTool }>();

export async function budgetedViewer(
  budget: ViewBudget,
  target: ModelTarget,
  limits?: MediaLimits,
): Promise<BudgetedViewer> {
  const { maxTokens, countTokens = estimateTokens } = budget;
  const own = await storeFor("results", budget.store);
  const pipe = pipeline([
    { ...viewBudget(budget, readingFromAllStores(own)), [PAGE_HOOK]: serveFile } as Middleware,
  ]);

  const view: BudgetedViewer["view"] = async (result, { call, signal, serverReader }) => {
    let parts = joinTexts(piecesOf(result, { ...target, call }, limits));
    if (countTokens(textOfView(parts)) > maxTokens) {
      // A gateway's envelope is a result serialised as JSON, which is unreadable once truncated. So the
      // result inside it is cut instead.
      const inner = unpack(result, call)?.result ?? result;
      parts = joinTexts(
        // An empty `call` is no gateway's, so nothing more is unwrapped.
        await cutPieces(piecesOf(inner, { ...target, call: {} }, limits), pipe, inner, signal),
      );
    }
    if (serverReader) for (const id of readerCallsIn(result)?.ids ?? []) serverReaders.set(id, serverReader);
    return parts;
  };

  function readerWith(readerCalls: ServerReaderCall[]): BoundTool {
    const { description, inputSchema } = readerTool(READ_RESULT, { forwardsCalls: readerCalls.length > 0 });
    return {
      name: READ_RESULT,
      description: description + DESCRIPTION_END,
      schema: inputSchema,
      isReader: true,
      async call(input, callId, signal) {
        const call = { name: READ_RESULT, arguments: isRecord(input) ? input : {} };
        // An id from before a restart isn't registered. If only one server has its own `read_result`, that
        // one is tried.
        const server =
          serverReaders.get(String(call.arguments.id)) ??
          (readerCalls.length === 1 ? readerCalls[0] : undefined);
        let serverReader: ServerReaderCall | undefined;
        const passOn = (): Promise<ToolResult> => {
          serverReader = server as ServerReaderCall;
          return serverReader(call.arguments, callId, signal);
        };
        // Listing the tool tells the budget stage that there is a `read_result` to pass calls on to.
        const tools = server ? [{ name: READ_RESULT, inputSchema }] : [];
        // The budget stage serves the ids that it finds in a store, and calls `passOn` for others.
        const result = (await pipe.run(call, passOn, { signal, tools })) as ToolResult;
        return { result, parts: await view(result, { call, signal, serverReader }) };
      },
    };
  }

  return {
    view,
    reader(readerCalls) {
      if (readerCalls.length > 0) return readerWith(readerCalls);
      const [settings, known] = [[String(maxTokens), target, limits], latestReaders.get(own)];
      if (known?.countTokens === countTokens && jsonEqual(known.settings, settings)) return known.reader;
      const reader = readerWith([]);
      latestReaders.set(own, { settings, countTokens, reader });
      return reader;
    },
  };
}

/**
 * Serves an image or a file that `compactHistory` has taken out of a history. It returns `undefined`, which
 * leaves the entry to others, if toolpipe made the entry itself (such as the layout of an image's tiles), or
 * if the id came from a server's note (such as a PDF's).
 */
const serveFile: EntryPageHandler = ({ entry, id }) =>
  isOwnEntry(entry) || serverReaders.get(id)
    ? undefined
    : Promise.resolve({ content: [payloadBlock(encodeBase64(entry.data), entry.mimeType, inlineUri(0))] });
