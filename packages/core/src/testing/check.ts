import type { Tool, ToolCall, ToolResult } from "../contract/mcp.js";
import type { CallerDetails, Middleware } from "../contract/middleware.js";
import { Catalog } from "../engine/catalog.js";
import { diff } from "../engine/changes.js";
import { runCall } from "../engine/compose.js";
import { runNotification, runRequest } from "../engine/compose-others.js";
import { RequestState } from "../engine/request-state.js";
import { Stage } from "../engine/stage.js";
import { copyJson, isRecord } from "../json/values.js";
import { checkOptions, rules } from "../options/rules.js";
import { type Pipeline, toStages } from "../pipeline.js";
import { blocksOf } from "../protocol/blocks.js";
import { allPages, toolsOn } from "../protocol/listing.js";
import { isComplete } from "../protocol/outcome.js";
import { RpcError } from "../protocol/rpc-error.js";
import { base64InText, lostWithNoNote, missesItsSchema, unknownsLost, withUnknowns } from "./results.js";
import { MALFORMED, NOTIFICATIONS, TOOL, TYPED_RESULT, TYPED_TOOL, VALID } from "./samples.js";
import { AGREEING_USER, agreementTo } from "./user.js";

export interface CheckOptions {
  /** Valid results that make the middleware act. They are tried in addition to the built-in samples. */
  results?: readonly ToolResult[];
  /**
   * The call that the results belong to, for a middleware that depends on the tool's name or arguments. By
   * default, a call of a tool named `sample`.
   */
  call?: ToolCall;
  /**
   * The function that makes the middleware from its options. If given, it has to throw on an unknown option.
   */
  make?(options: never): unknown;
}

/**
 * Runs sample results, malformed ones too, a listing of two pages and notifications through a middleware.
 * Rejects with a list of the rules that it breaks. A middleware must not mutate its input, drop or throw on
 * what it doesn't know, withhold content without a note, break the `outputSchema` that it lists, put base64
 * in text, or accept an unknown option. It may refuse calls. The checks run on protocol versions 2025-11-25
 * and 2026-07-28, with a user who accepts every question.
 *
 * @example
 * it("keeps the rules", () => checkMiddleware(shorten({ max: 20 }), { results: [long], make: shorten }));
 */
export async function checkMiddleware(
  stage: Middleware | Pipeline,
  options: CheckOptions = {},
): Promise<void> {
  const {
    results = [],
    call = { name: TOOL.name, arguments: { a: 1 } },
    make,
  } = checkOptions("checkMiddleware", options, {
    results: {
      takes: "an array of results",
      test: (value) => Array.isArray(value) && value.every(blocksOf),
    },
    call: {
      takes: "a call with a name",
      test: (value) => isRecord(value) && typeof value.name === "string",
    },
    make: rules.function,
  });
  const stages = toStages(stage, "checkMiddleware: the first argument");
  const faults = new Set<string>();
  for (const protocolVersion of PROTOCOL_VERSIONS)
    await tryAll(new MiddlewareChecker(stages, protocolVersion, faults), call, results);
  if (make && acceptsUnknownOption(make))
    faults.add("it accepts an unknown option without throwing an error");

  if (faults.size === 0) return;
  throw new Error(
    [`${"name" in stage ? stage.name : "The pipeline"} breaks the rules:`, ...faults].join("\n- "),
  );
}

/** One version that has sessions, and one that is stateless. */
const PROTOCOL_VERSIONS = ["2025-11-25", "2026-07-28"];

async function tryAll(
  checker: MiddlewareChecker,
  call: ToolCall,
  results: readonly ToolResult[],
): Promise<void> {
  for (const sample of MALFORMED) await checker.runSampleCall(call, sample);
  for (const sample of [...VALID, ...results]) {
    const output = await checker.runSampleCall(call, sample);
    if (output) checker.addFaults(...lostWithNoNote(sample, output), ...base64InText(sample, output));
    const marked = withUnknowns(sample);
    const markedOutput = await checker.runSampleCall(call, marked);
    if (markedOutput) checker.addFaults(...unknownsLost(marked, markedOutput));
  }

  const listed = await checker.list({ ...TYPED_TOOL, name: call.name });
  const typed = await checker.runSampleCall(call, TYPED_RESULT, TYPED_TOOL);
  checker.addFaults(
    listed && !listed.unknownToolField && "it drops an unknown field of a listed tool",
    typed &&
      missesItsSchema(typed, listed?.outputSchema) &&
      "it leaves a result that doesn't fit the listed outputSchema",
  );

  for (const notification of NOTIFICATIONS)
    await checker.run(notification, { notification, tools: [] }, (newState, inputs) =>
      runNotification(newState(), inputs.notification),
    );
}

function acceptsUnknownOption(make: NonNullable<CheckOptions["make"]>): boolean {
  try {
    make({ unknownOption: true } as never);
    return true;
  } catch {
    return false;
  }
}

/** The most times that a call is repeated with the user's answers. The SDK's client has the same limit. */
const MAX_ROUNDS = 10;

/**
 * A dummy redacting stage outside the stages under test. It makes a stage throw if it stores without
 * declaring `stores: true`.
 */
const REDACTOR = new Stage({ name: "redact", conceal: (value) => value }, []);

/**
 * Runs samples through the stages under test on one protocol version, and collects the rules that they break.
 */
class MiddlewareChecker {
  readonly faults: Set<string>;
  readonly #stages: readonly Stage[];
  readonly #caller: CallerDetails;

  constructor(stages: readonly Stage[], protocolVersion: string, faults: Set<string>) {
    this.#stages = stages;
    this.#caller = { protocolVersion, clientCapabilities: { elicitation: { form: {} } } };
    this.faults = faults;
  }

  /**
   * Runs `work` on a copy of the inputs, to detect whether a stage mutates them. Returns `undefined` if a
   * stage has thrown, which is a fault unless it has refused the request with an `RpcError`. `sample` is only
   * quoted in that fault.
   */
  async run<Inputs extends { tools: Tool[] }, Output>(
    sample: unknown,
    given: Inputs,
    work: (newState: () => RequestState, inputs: Inputs) => Output | Promise<Output>,
  ): Promise<Output | undefined> {
    const inputs = copyJson(given);
    let hasThrown = false;
    const onError = (error: unknown): void => {
      hasThrown = true;
      this.faults.add(`it throws on ${brief(sample)}: ${error}`);
    };
    const stages = [REDACTOR, ...this.#stages].map(
      ({ middleware, listeners }) => new Stage(middleware, [...listeners, { onError }]),
    );
    const definitions = new Catalog(stages).definitions(this.#caller, async () => ({ tools: inputs.tools }));
    const newState = (): RequestState =>
      Object.assign(new RequestState(stages, this.#caller, definitions), { channel: AGREEING_USER });
    try {
      const output = await work(newState, inputs);
      return hasThrown ? undefined : output;
    } catch (error) {
      if (!(error instanceof RpcError)) onError(error);
      return undefined;
    } finally {
      for (const { path } of diff(given, inputs)) this.faults.add(`it mutates ${path}`);
    }
  }

  /**
   * Runs a call whose tool returns `result`, and returns the stages' output; `undefined` if they have thrown,
   * or have responded without the tool.
   */
  runSampleCall(call: ToolCall, result: unknown, tool = TOOL): Promise<ToolResult | undefined> {
    const given = { result, call, tools: [{ ...tool, name: call.name }] };
    return this.run(result, given, async (newState, inputs) => {
      let sent = inputs.call;
      for (let round = 0; round < MAX_ROUNDS; round++) {
        const state = newState();
        const outcome = await runCall(state, sent, () => inputs.result as ToolResult);
        if (!state.round?.question)
          return state.toolRan === "yes" && isComplete(outcome) ? outcome : undefined;
        sent = { ...inputs.call, ...agreementTo(outcome) };
      }
      this.addFaults(
        "it asks without end on protocol version 2026-07-28, where the client repeats the call with each answer; its question and its call have to be the same each time",
      );
      return undefined;
    });
  }

  /** Lists a tool on the first of two pages, and returns its definition as the stages list it. */
  async list(tool: Tool): Promise<Tool | undefined> {
    const asked = new Set<unknown>();
    const given = { tools: [tool], later: [{ ...TOOL, name: "on_the_second_page" }] };
    const pages = await this.run(given.tools, given, (newState, { tools, later }) =>
      allPages((params) =>
        runRequest(newState(), "listTools", params, async ({ cursor }) => {
          asked.add(cursor);
          return cursor === undefined ? { tools, nextCursor: "2" } : { tools: later };
        }),
      ),
    );
    this.addFaults(pages && asked.size === 1 && "it loses the nextCursor of a listing");
    return toolsOn(pages ?? []).find(({ name }) => name === tool.name);
  }

  addFaults(...faults: (string | false | undefined)[]): void {
    for (const fault of faults) if (fault) this.faults.add(fault);
  }
}

function brief(value: unknown): string {
  const json = JSON.stringify(value);
  return json.length > 120 ? `${json.slice(0, 120)}…` : json;
}
