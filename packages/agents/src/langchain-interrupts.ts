// How a LangChain tool asks a person: by LangGraph's interrupts, in the forms that LangChain's own packages give them.
import { isRecord } from "@toolpipe/core/kit";
import { CallError } from "./call-error.js";
import type { Questions } from "./clients/connection.js";

export type LangGraph = typeof import("@langchain/langgraph");

/** LangGraph is loaded only for a tool that may have to ask. */
export function loadLangGraph(): Promise<LangGraph> {
  return import("@langchain/langgraph").catch((cause: unknown) => {
    throw new Error("mcpTools: asking a person needs the package @langchain/langgraph", { cause });
  });
}

/** LangGraph sets this on the errors by which it pauses a graph, which have to reach it as they are. */
export const pausesGraph = (error: unknown): boolean => isRecord(error) && error.is_bubble_up === true;

async function pause(request: object, ifNobodyCanAnswer: string): Promise<Record<string, unknown>> {
  const { interrupt } = await loadLangGraph();
  try {
    const answer: unknown = interrupt(request);
    return isRecord(answer) ? answer : {};
  } catch (cause) {
    if (pausesGraph(cause)) throw cause;
    throw new Error(`${ifNobodyCanAnswer} Only an agent with a checkpointer can wait for an answer.`, {
      cause,
    });
  }
}

/**
 * Asks as `humanInTheLoopMiddleware` does for a single call. It gives nothing if the call is approved, and else what to
 * tell the model.
 */
export async function askApproval(name: string, args: unknown, id?: string): Promise<string | undefined> {
  const description = `Tool execution requires approval\n\nTool: ${name}\nArgs: ${JSON.stringify(args, null, 2)}`;
  const answer = await pause(
    { type: "tool_approval", tool_call_id: id, name, args, description },
    "The tool did not run, since it needs approval.",
  );
  // When `humanInTheLoopMiddleware` asks about several calls at once, the answer has a list of decisions.
  const { decisions } = answer;
  const decision: unknown = Array.isArray(decisions) && decisions.length === 1 ? decisions[0] : answer;
  const { type, message } = isRecord(decision) ? decision : answer;
  if (type === "approve") return undefined;
  if (type !== "reject")
    throw new TypeError(
      'The answer to an approval is { type: "approve" } or { type: "reject" }. The tool did not run.',
    );
  return `The user rejected the call. The tool did not run.${message ? `\n${message}` : ""}`;
}

/** Puts a server's questions as `@langchain/mcp-adapters` does, so that its `createMCPElicitationResume` answers them. */
export async function askQuestions(questions: Questions): Promise<Record<string, unknown>> {
  const { responses } = await pause(
    { type: "mcp_elicitation", ...questions },
    "The tool has a question for the user.",
  );
  const keys = Object.keys(questions.requests);
  if (isRecord(responses) && keys.every((key) => isRecord(responses[key]))) return responses;
  throw new TypeError(
    `The answer to a server's questions is { responses }, with one for each of ${JSON.stringify(keys)}`,
  );
}

/** What each call that a node has started gave or threw, by that node's input. */
const callsOfNode = new WeakMap<object, Promise<unknown>[]>();

/** Makes a call, or gives what that call gave before a pause. */
export type Once<Outcome> = (call: () => Promise<Outcome>) => Promise<Outcome>;

/**
 * LangGraph resumes a node from its start. Where one node makes all the calls of a turn, as a `ToolNode` does, those that
 * have finished would so be made again for each approval. As a task, a call has its outcome kept in the checkpoint.
 *
 * LangGraph knows a task by its place among those of its node, and the first pause ends the node. So nothing may be awaited
 * between a tool's invocation and this function. The task begins at once, and waits until `invoke` gives it the call.
 */
export async function onceAcrossPauses<Outcome, Invoked>(
  { getCurrentTaskInput, GraphInterrupt, isGraphInterrupt, task }: LangGraph,
  id: string,
  invoke: (once?: Once<Outcome>) => Promise<Invoked>,
): Promise<Invoked> {
  const nodeInput: object = Object(getCurrentTaskInput());
  // `createAgent` gives each call a node of its own.
  if ("lg_tool_call" in nodeInput) return invoke();
  let give: (call: () => Promise<Outcome>) => void;
  const given = new Promise<() => Promise<Outcome>>((resolve) => {
    give = resolve;
  });
  const started = task(`call_${id.replace(/\W/g, "_")}`, () =>
    given.then((call) => call()).then((outcome) => ({ outcome }), keepFailure),
  )();
  callsOfNode.set(nodeInput, [...(callsOfNode.get(nodeInput) ?? []), started.catch((reason) => reason)]);
  return invoke(async (call) => {
    give(call);
    const kept = await started.catch(async (error: unknown) => {
      if (!isGraphInterrupt(error)) throw error;
      // A node shows only its first interrupt, but an answer without an id goes to every call that waits. So all are shown.
      const errors = await Promise.all(callsOfNode.get(nodeInput) ?? []);
      throw new GraphInterrupt(errors.filter(isGraphInterrupt).flatMap(({ interrupts }) => interrupts));
    });
    if ("failure" in kept) throw new CallError(kept.failure.message, kept.failure);
    return kept.outcome;
    // A callback may stop a call before it is given, and the graph would wait for its task for ever.
  }).finally(() => give(() => Promise.reject(new CallError("The tool did not run.", {}))));
}

/** A task that throws is run again, so the error of a call that may have run is kept as a value. */
function keepFailure(error: unknown): { failure: Pick<CallError, "message" | "code" | "data"> } {
  if (!(error instanceof CallError)) throw error;
  return { failure: { message: error.message, code: error.code, data: error.data } };
}
