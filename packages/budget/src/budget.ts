import type { Context, Middleware, Store, ToolResult } from "@toolpipe/core";
import {
  addedText,
  blocksOf,
  errorResult,
  fetchOffloaded,
  isRecord,
  mapTools,
  offload,
  omit,
  parseExact,
  type StoreFailure,
  serveOffloaded,
  stringifyExact,
} from "@toolpipe/core/kit";
import { type Cut, cut, WORST } from "./cut.js";
import { FREE, fits, Meter } from "./meter.js";
import { type BudgetOptions, readOptions } from "./options.js";
import { joined, partsOf, RESULT_TYPE } from "./parts.js";
import { definition, nextCall, read, readQuery } from "./read-result.js";

type Kept = { id: string; uri: string } | StoreFailure;

/**
 * Cuts a long result, lowest priority first, and adds a `read_result` tool that pages and searches the rest. It
 * may have to take out structured content, so it takes every `outputSchema` out of the listing.
 *
 * @example
 * pipeline([budget({ maxTokens: 10_000, store: memoryStore() })]).attach(server);
 */
export function budget(options: BudgetOptions = {}): Middleware {
  const settings = readOptions(options);
  const { store, toolName } = settings;
  const meter = new Meter(settings);
  checkRoomForNote(meter, toolName);

  async function shorten(result: ToolResult, context: Context): Promise<ToolResult> {
    const entry = () => ({ data: new TextEncoder().encode(stringifyExact(result)), mimeType: RESULT_TYPE });
    const kept = store ? await offload(store, entry(), context) : { failure: "there is no store" };
    return cut(result, meter, (facts) => note(facts, kept, toolName));
  }

  /** Answers `read_result`, or says why it is not this store that can. */
  async function readOn(
    store: Store,
    args: unknown,
    context: Context,
  ): Promise<ToolResult | { unread: string }> {
    const query = readQuery(isRecord(args) ? args : {});
    if (typeof query === "string") return { unread: query };
    const entry = await fetchOffloaded(store, query.id, context);
    if (!entry) return { unread: "That id has expired, or is not one of this caller's." };
    if ("failure" in entry) return { unread: `The result can't be read now: ${entry.failure}.` };
    if (entry.mimeType !== RESULT_TYPE) return { unread: "That id is a file's; read it as a resource." };
    return read(
      joined(partsOf(parseExact(new TextDecoder().decode(entry.data)) as ToolResult)),
      query,
      meter,
      toolName,
    );
  }

  const middleware: Middleware = {
    name: "budget",
    result(result, context) {
      const blocks = blocksOf(result);
      return !blocks || fits(FREE, meter.roomBeside(result, blocks)) ? result : shorten(result, context);
    },
    async listTools(params, next, context) {
      const page = mapTools(await next(params), (tool) => omit(tool, "outputSchema"));
      if (!store || page.nextCursor || !Array.isArray(page.tools)) return page;
      const all = params.cursor === undefined ? page.tools : await context.listTools();
      return all.some((tool) => tool?.name === toolName)
        ? page
        : { ...page, tools: [...page.tools, definition(toolName)] };
    },
  };
  if (!store) return middleware;
  return {
    ...middleware,
    readResource: serveOffloaded(store),
    async callTool(call, next, context) {
      if (call.name !== toolName) return next(call);
      const answer = await readOn(store, call.arguments, context);
      if ("content" in answer) return answer;
      // A server or a budget further in may have a tool of this name too.
      return (await context.tool()) ? next(call) : errorResult(answer.unread);
    },
  };
}

function note({ hidden, total, offset, more }: Cut, kept: Kept, toolName: string): string {
  const size = `Cut ${hidden} of ${total} characters`;
  if ("failure" in kept) return `[${size}${more ? " and other data" : ""}; not kept, as ${kept.failure}.]`;
  const goOn = hidden > 0 ? ` Go on with ${nextCall(toolName, kept.id, offset)}` : "";
  return `[${size}.${goOn}${more ? ` Whole result: ${kept.uri}` : ""}]`;
}

/** A budget has to hold the longest note and a little text, or it could not be kept. */
function checkRoomForNote(meter: Meter, toolName: string): void {
  const id = "0aZ-9bY_8cX-7dW_6eV-5f";
  const content = [
    addedText("A line."),
    addedText(note(WORST, { id, uri: `toolpipe://store/${id}` }, toolName)),
  ];
  const room = meter.roomBeside({ content, isError: true }, content);
  for (const [option, measure] of [
    ["maxBytes", "bytes"],
    ["maxTokens", "tokens"],
  ] as const) {
    if (room[measure] >= 0) continue;
    const least = meter.limit[measure] - room[measure];
    throw new TypeError(
      `budget: option "${option}" takes at least ${least}, to hold the note on how to go on`,
    );
  }
}
