// Lets a LangChain tool ask a person for approval, or pass on a server's questions. Both use LangGraph's
// interrupts, in the same formats as LangChain's own packages, so that existing code can answer them.
import { isRecord } from "@toolpipe/core/kit";
import { CallError } from "./call-error.js";
import type { ElicitationQuestions } from "./clients/connection.js";

export type LangGraph = typeof import("@langchain/langgraph");

/** Imports LangGraph, an optional dependency that is needed only by a tool that may have to ask a person. */
export function loadLangGraph(): Promise<LangGraph> {
  return import("@langchain/langgraph").catch((cause: unknown) => {
    throw new Error("mcpTools: asking a person needs the package @langchain/langgraph", { cause });
  });
}

/**
 * Whether an error is one that LangGraph throws to pause a graph. Such an error has to reach LangGraph
 * unwrapped.
 */
export const pausesGraph = (error: unknown): boolean => isRecord(error) && error.is_bubble_up === true;

/**
 * Raises an interrupt, which throws. When the graph is resumed and this runs again, it returns the answer.
 */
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
 * Asks for approval, as `humanInTheLoopMiddleware` does for a single call. Returns `undefined` if the call is
 * approved, and otherwise the text to give the model.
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

/**
 * Asks a server's questions as `@langchain/mcp-adapters` does, so that `createMCPElicitationResume` can
 * answer them.
 */
export async function askQuestions(questions: ElicitationQuestions): Promise<Record<string, unknown>> {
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

/** For each graph node, keyed by its input: the outcome or error of every call that it has started. */
const callsOfNode = new WeakMap<object, Promise<unknown>[]>();

/** Makes a call, or returns that call's saved outcome if it finished before the graph was paused. */
export type RunOnce<Outcome> = (call: () => Promise<Outcome>) => Promise<Outcome>;

/**
 * Keeps a tool from running twice when a graph is resumed. LangGraph resumes a node from its start. If one
 * node makes all the calls of a turn, as a `ToolNode` does, finished calls would be repeated after each
 * approval. So each call runs as a LangGraph task, whose outcome is saved in the checkpoint.
 *
 * LangGraph identifies a task by its position among the node's tasks, and the first pause ends the node. So
 * nothing may be awaited between a tool's invocation and this function. The task starts at once, and waits
 * until `invoke` provides the call.
 */
export async function onceAcrossPauses<Outcome, Invoked>(
  { getCurrentTaskInput, GraphInterrupt, isGraphInterrupt, task }: LangGraph,
  id: string,
  invoke: (once?: RunOnce<Outcome>) => Promise<Invoked>,
): Promise<Invoked> {
  const nodeInput: object = Object(getCurrentTaskInput());
  // `createAgent` gives each call a node of its own, so nothing is repeated there.
  if ("lg_tool_call" in nodeInput) return invoke();
  let provideCall: (call: () => Promise<Outcome>) => void;
  const providedCall = new Promise<() => Promise<Outcome>>((resolve) => {
    provideCall = resolve;
  });
  const started = task(`call_${id.replace(/\W/g, "_")}`, () =>
    providedCall.then((call) => call()).then((outcome) => ({ outcome }), failureAsValue),
  )();
  callsOfNode.set(nodeInput, [...(callsOfNode.get(nodeInput) ?? []), started.catch((reason) => reason)]);
  // A LangChain callback may stop the tool before it provides its call. The `finally` below then ends the
  // task, for which the graph would otherwise wait for ever.
  return invoke(async (call) => {
    provideCall(call);
    const kept = await started.catch(async (error: unknown) => {
      if (!isGraphInterrupt(error)) throw error;
      // A node reports only its first interrupt, but an answer without an id goes to every waiting call. So
      // the interrupts of all the node's calls are reported together.
      const errors = await Promise.all(callsOfNode.get(nodeInput) ?? []);
      throw new GraphInterrupt(errors.filter(isGraphInterrupt).flatMap(({ interrupts }) => interrupts));
    });
    if ("failure" in kept) throw new CallError(kept.failure.message, kept.failure);
    return kept.outcome;
  }).finally(() => provideCall(() => Promise.reject(new CallError("The tool did not run.", {}))));
}

/**
 * Turns a `CallError` into a value. A task that throws is run again on resume, but the tool may already have
 * run.
 */
function failureAsValue(error: unknown): { failure: Pick<CallError, "message" | "code" | "data"> } {
  if (!(error instanceof CallError)) throw error;
  return { failure: { message: error.message, code: error.code, data: error.data } };
}
