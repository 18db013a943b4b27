// Decides which hidden tools (the server's own tools, behind the meta-tools) a caller may see and call. A
// server checks OAuth scopes against the name in the request, so without this `call_tool` would reach every
// hidden tool.

import {
  type AuthInfo,
  type Awaitable,
  type Context,
  type RequestContext,
  RpcError,
  type Tool,
} from "@toolpipe/core";
import { isForAppAlone, isReader, requiresTask } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import { MetaToolError } from "./arguments.js";

/** Returns `true` if the caller, whose token is in `context.authInfo`, may see and call this tool. */
export type Authorize = (tool: Tool, context: Context & { authInfo: AuthInfo }) => Awaitable<boolean>;

/** The hidden tools that one caller may use. */
export interface HiddenToolAccess {
  all(): Promise<Tool[]>;
  /**
   * Finds a tool by name. A forbidden tool gets the same error as an unknown one, so that the caller can't
   * learn that it exists.
   */
  find(name: string): Promise<Tool>;
}

/**
 * The tools that `authorize` allows this caller. A call without `authInfo` may use all tools, and an
 * authenticated call is refused if there is no `authorize`.
 */
export function accessFor(context: Context, authorize: Authorize | undefined): HiddenToolAccess {
  if (context.authInfo && !authorize) {
    throw new MetaToolError(
      'This gateway serves no authenticated calls: metaTools needs its "authorize" option to know which tools a token may use',
    );
  }
  const allows = async (tool: Tool): Promise<boolean> =>
    !context.authInfo || (await authorize?.(tool, context as Parameters<Authorize>[1])) === true;
  const list = (): Promise<Tool[]> =>
    context.listTools().catch((error: unknown) => {
      throw error instanceof RpcError ? new MetaToolError(`Failed to list tools: ${error.message}`) : error;
    });

  return {
    async all() {
      const tools = await list();
      const allowed = await Promise.all(tools.map(allows));
      return tools.filter((_, index) => allowed[index]);
    },
    async find(name) {
      // `context.tool` returns nothing both for an unknown name and when the listing fails. `list` throws in
      // the second case.
      const tool = (await context.tool(name)) ?? (await list()).find((listed) => listed.name === name);
      if (!tool || !(await allows(tool))) throw new MetaToolError(`Tool not found: ${name}`);
      return tool;
    },
  };
}

/**
 * Like `accessFor`, but without the tools that a model can't use: those that only a widget (an MCP Apps UI)
 * may call, and those that require a task when this call was not made as one.
 */
export function modelAccessFor(context: Context, authorize: Authorize | undefined): HiddenToolAccess {
  const access = accessFor(context, authorize);
  const lacksTask = (tool: Tool): boolean => requiresTask(tool) && !isRecord(context.call.task);
  return {
    all: async () => (await access.all()).filter((tool) => !isForAppAlone(tool) && !lacksTask(tool)),
    async find(name) {
      const tool = await access.find(name);
      if (isForAppAlone(tool)) throw new MetaToolError(`Tool not found: ${name}`);
      if (lacksTask(tool))
        throw new MetaToolError(
          `Tool not found: ${name} runs only as a task, and this call was not made as one`,
        );
      return tool;
    },
  };
}

/**
 * The hidden tools, such as `read_result`, that read the rest of a cut (shortened and stored) result. Only
 * those that this caller may use are returned.
 */
export async function readerToolsFor(
  context: RequestContext,
  authorize: Authorize | undefined,
): Promise<Tool[]> {
  const readers = (await context.listTools()).filter(isReader);
  if (readers.length === 0 || !context.authInfo || !authorize) return readers;
  // `authorize` expects the context of a call, so it gets one as if the caller were about to call this tool.
  const allowed = await Promise.all(readers.map((tool) => authorize(tool, asCallOf(tool, context))));
  return readers.filter((_, index) => allowed[index] === true);
}

function asCallOf(tool: Tool, context: RequestContext): Parameters<Authorize>[1] {
  const { side, protocolVersion, clientInfo, clientCapabilities, authInfo, signal, listTools, reportError } =
    context;
  const { sessionId, requestId, headers } = context;
  const find = async (name = tool.name): Promise<Tool | undefined> =>
    (await listTools()).find((each) => each.name === name);
  const caller = { side, protocolVersion, clientInfo, clientCapabilities, authInfo: authInfo as AuthInfo };
  return {
    ...caller,
    sessionId,
    requestId,
    headers,
    signal,
    listTools,
    reportError,
    call: { name: tool.name },
    tool: find,
    elicit: () =>
      Promise.reject(
        new Error("context.elicit() is not available in authorize while tools are being listed"),
      ),
    progress() {},
  };
}
