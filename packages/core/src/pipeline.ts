// Builds a `Pipeline` from a list of middleware (its "stages"), and validates them. The stages are run by
// `engine/`, and `transport/` connects them to an SDK.

import { CALLER_OF, STAGES } from "./contract/marks.js";
import type { Incomplete, Outcome, Tool, ToolCall, ToolResult } from "./contract/mcp.js";
import { type Awaitable, type Middleware, PHASES, type Phase } from "./contract/middleware.js";
import { withConcealingBeforeStores } from "./engine/conceal.js";
import { DirectRunner, type RunOptions } from "./engine/direct.js";
import { HOOKS } from "./engine/forward.js";
import { type PipelineOptions, Stage } from "./engine/stage.js";
import { isRecord } from "./json/values.js";
import { check, checkOptions, oneOf, rules } from "./options/rules.js";
import { attach, type Connectable } from "./transport/attach.js";
import { TaskCalls } from "./transport/tasks.js";
import { type ToolCallback, wrapHandler } from "./transport/wrap-handler.js";
import { type Transport, wrapTransport } from "./transport/wrap-transport.js";

/**
 * Keeps SDK v1's narrower result type if the input has it, so that the output can be passed back to that SDK.
 */
type ResultLike<Input> =
  Input extends ToolResult<Record<string, unknown>> ? ToolResult<Record<string, unknown>> : ToolResult;

/** A list of middleware, with five ways to run it. A pipeline can also be a stage of another pipeline. */
export interface Pipeline {
  /** The phase by which `inOrder` sorts this pipeline, as one unit. */
  readonly phase?: Phase | undefined;
  /**
   * Adds the pipeline to every instance of a class in this process, for a framework that makes its own
   * servers: `pipe.attach(FastMCPSession)`.
   */
  attach<Class extends { prototype: Connectable }>(sessionClass: Class): Class;
  /**
   * Adds the pipeline to an `McpServer`, `Server` or `Client` of SDK v1 or v2, and returns its argument. Call
   * it before `connect()`. On a server, the SDK validates a result and strips the unknown fields of its
   * blocks before the stages see it. On a client, it does so afterwards.
   */
  attach<Target extends Connectable>(serverOrClient: Target): Target;
  /** Returns a transport that runs the pipeline, for code that hands a transport to a framework. */
  wrapTransport<T extends Transport>(transport: T): T;
  /**
   * Wraps one tool's callback, so that the stages see its result before the server SDK validates it. A string
   * or a single block that the callback returns becomes a result. The stages see no listings, resource reads
   * or notifications of the server's. The SDKs don't tell a callback which tool it serves, so pass `tool` if
   * a stage needs its name or JSON schemas.
   */
  wrapHandler<Params extends unknown[], Answer>(
    callback: (...params: Params) => Awaitable<Answer>,
    tool?: Partial<Tool> & { name: string },
  ): (...params: Params) => Promise<Answer extends string ? ToolResult<Record<string, unknown>> : Answer>;
  /**
   * Runs one call through the stages and `handler`, with no SDK. If `handler` throws, it rejects with that
   * error.
   */
  run<Answer extends Outcome>(
    call: ToolCall,
    handler: (call: ToolCall) => Awaitable<Answer>,
    options?: RunOptions,
  ): Promise<ResultLike<Answer> | (Answer extends ToolResult ? never : Incomplete)>;
  /** Runs a result that you already have through the `result` hooks, and no others. */
  transform<Result extends ToolResult>(
    result: Result,
    options?: RunOptions & { call?: ToolCall },
  ): Promise<ResultLike<Result>>;
}

type PipelineStageList = readonly (Middleware | Pipeline | false | undefined)[];

/**
 * Composes middleware into a pipeline, in the order given. The first stage is outermost: it sees the call
 * first and the result last. `false` and `undefined` are skipped, so that a stage can be given as
 * `isProduction && redact()`.
 *
 * @example
 * const stages = [structuredMerger(), mediaGate({ maxBytes: 1_000_000 })];
 * pipeline(stages, { onChange: console.error }).attach(server);
 */
export function pipeline(stages: PipelineStageList, options: PipelineOptions = {}): Pipeline {
  const given = checkOptions("pipeline", options, {
    onChange: rules.function,
    onError: rules.function,
    onCallChange: rules.function,
    onListingChange: rules.function,
    phase: oneOf(...PHASES),
    callerOf: rules.function,
  });
  const units = unitsIn("pipeline", stages);
  // A nested pipeline's `callerOf` is the fallback. The proxy puts its own stages beside the user's pipeline,
  // and they all have to identify a caller in the same way.
  const callerOf = given.callerOf ?? units.map(({ unit }) => callerOfIn(unit)).find(Boolean);
  const listener = { ...given, callerOf };
  return fromStages(
    units
      .flatMap((unit) => unit.stages)
      .map(({ middleware, listeners }) => new Stage(middleware, [...listeners, listener])),
    listener,
  );
}

/** The `callerOf` option of a pipeline; `undefined` for a middleware, or for a pipeline without one. */
export function callerOfIn(unit: Middleware | Pipeline): PipelineOptions["callerOf"] {
  return Reflect.get(unit, CALLER_OF);
}

/**
 * Sorts stages by their `phase`, outermost first. Stages of one phase keep their order, and a nested pipeline
 * moves as one unit.
 *
 * @example
 * pipeline(inOrder([redact(), forHost(), callLog(console.error)])).attach(server);
 */
export function inOrder(stages: PipelineStageList): (Middleware | Pipeline)[] {
  const units = unitsIn("inOrder", stages).map(({ unit }) => unit);
  return PHASES.flatMap((each) => units.filter(({ phase = "shape" }) => phase === each));
}

/**
 * Validates a list of middleware and pipelines ("units"), and pairs each with its stages. `owner` is the
 * function to name in errors.
 */
function unitsIn(
  owner: string,
  given: PipelineStageList,
): { unit: Middleware | Pipeline; stages: readonly Stage[] }[] {
  check(owner, "the first argument", given, { takes: "an array of stages", test: Array.isArray });
  return given.flatMap((unit, index) =>
    unit === false || unit === undefined ? [] : { unit, stages: toStages(unit, `${owner}: stage ${index}`) },
  );
}

/** Builds a pipeline from stages that have been validated. */
export function fromStages(given: readonly Stage[], { phase, callerOf }: PipelineOptions): Pipeline {
  const stages = withConcealingBeforeStores(given);
  const direct = new DirectRunner(stages);
  const shared = { stages, sessionlessTasks: new TaskCalls() };
  const wrap = <T extends Transport>(transport: T, serverInfo?: () => unknown): T =>
    wrapTransport(transport, { ...shared, serverInfo }, given);
  const pipe = {
    phase,
    attach: (target: Connectable) => attach(target, wrap),
    wrapTransport: (transport) => wrap(transport),
    wrapHandler: (callback, tool) =>
      wrapHandler(given, direct, callback as unknown as ToolCallback, tool) as unknown,
    run: (call, handler, options) => direct.run(call, (inner) => handler(inner), options),
    transform: (result, options) => direct.transform(result, options),
  } as Pipeline;
  return Object.defineProperties(pipe, { [STAGES]: { value: given }, [CALLER_OF]: { value: callerOf } });
}

/**
 * Returns the stages of a pipeline, or validates a middleware and returns it as one stage. `place` names the
 * argument in errors.
 */
export function toStages(stage: Middleware | Pipeline, place: string): readonly Stage[] {
  const nested = (stage as { [STAGES]?: readonly Stage[] } | undefined)?.[STAGES];
  if (nested) return nested;
  if (typeof stage === "function")
    throw new TypeError(`${place} is a function; call it to get the middleware`);
  if (!isRecord(stage) || !rules.name.test(stage.name)) {
    throw new TypeError(`${place} must be a pipeline, or a middleware with a "name"`);
  }
  for (const hook of [...HOOKS, "conceal"]) {
    if (stage[hook] !== undefined) check(place, `"${hook}"`, stage[hook], rules.function);
  }
  if (stage.phase !== undefined) check(place, '"phase"', stage.phase, oneOf(...PHASES));
  warnOfMisnamedHooks(stage);
  return [new Stage(stage as unknown as Middleware, [])];
}

/**
 * The middleware that have been checked for misnamed hooks. One may be in many pipelines, but should be
 * warned of only once.
 */
const checkedForMisnamedHooks = new WeakSet<object>();

/**
 * Warns of a middleware with no hook, or with a misnamed one such as `onResult`, which would otherwise
 * silently never run.
 */
function warnOfMisnamedHooks(stage: Record<string, unknown>): void {
  if (checkedForMisnamedHooks.has(stage)) return;
  checkedForMisnamedHooks.add(stage);
  const absent = HOOKS.filter((hook) => !stage[hook]);
  const misnamed = Object.keys(stage).find(
    (key) =>
      typeof stage[key] === "function" &&
      absent.some((hook) => hook.toLowerCase() === key.toLowerCase().replace(/^on|_/g, "")),
  );
  if (misnamed === undefined && absent.length < HOOKS.length) return;
  const fault =
    misnamed === undefined ? "has no hook, so it does nothing" : `has "${misnamed}", which is never called`;
  console.warn("toolpipe: the middleware %s", `"${stage.name}" ${fault}; the hooks are ${HOOKS.join(", ")}`);
}
