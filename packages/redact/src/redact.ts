import {
  type Context,
  type Middleware,
  type MiddlewareDescription,
  type RequestContext,
  RpcError,
  type ToolResult,
} from "@toolpipe/core";
import { CHANGED_KEY, replaceOriginal, withMetaKey } from "@toolpipe/core/internal";
import { INTERNAL_ERROR } from "@toolpipe/core/jsonrpc";
import { addedText, explain, isRecord, isWithinSize, jsonEqual, stringifyExact } from "@toolpipe/core/kit";
import { NOTIFICATION_PARAMS, READ_RESULT, RESULT } from "./messages.js";
import { optionRules, type RedactOptions, readRules } from "./options.js";
import { type MemberRedactors, redactWithCopies } from "./redactor.js";

/**
 * When a call is logged, copies of a secret are searched for from this length on. In results the minimum is
 * 6.
 */
const SHORTEST_IN_LOG = 3;
/**
 * A redacted result that is larger than this is flagged as `toolpipe/changed`. A proxy further out may store
 * it, and has to know that it must not be written back as if it were the original. A smaller result is never
 * stored.
 */
const NEVER_STORED_BYTES = 1000;

/** The name and option rules of `redact`, for validating a configuration. */
export const description: MiddlewareDescription = { name: "redact", options: optionRules };

/**
 * Replaces secrets with `[redacted]` in tool results, errors, resources, prompts, progress and log messages.
 * This happens before any stage of the pipeline stores them, wherever `redact` is placed.
 *
 * It searches every string, key and number, including text inside JSON strings, percent-encoding and base64,
 * up to eight encodings deep. A secret of six characters or more is also redacted where the same result
 * repeats it without a name. Structured content gets dummy values where the marker would not fit the
 * `outputSchema`. An error that held a secret becomes an `RpcError`, and a result that is cyclic or too deep
 * to search is withheld.
 *
 * It can't see into images, audio or archives, or find a secret that is split between blocks. It reads PDF
 * and Office files only with `documentText()` or `forHost()` in the same pipeline. It leaves alone what the
 * server needs to get back: a call's arguments, tool definitions, the names and URIs in listings, and
 * reserved `_meta` keys. Under `wrapHandler` it sees only the handler's result and error.
 *
 * @example
 * pipeline([forHost(), redact({ keys: ["password"], patterns: [/bake_[a-z0-9]{32}/] })]).attach(server);
 */
export function redact(options: RedactOptions = {}): Middleware {
  const rules = readRules(options);
  const clean = <T>(message: T, members: MemberRedactors = {}, shortest?: number): T =>
    redactWithCopies(rules, message, (value, redactor) => redactor.fields(value, members) as T, shortest);

  /**
   * Throws the error again, redacted. An error without a secret is thrown as the same object, so that an SDK
   * still recognises its class.
   */
  function rethrow(error: unknown, context: RequestContext): never {
    const { code, message, data } = isRecord(error)
      ? error
      : { code: undefined, message: error, data: undefined };
    const parts = [message, data];
    const redacted = clean(parts);
    if (redacted === parts) throw error;
    explain(context, "the error holds a secret");
    // Only a JSON-RPC error code is kept. Other errors have codes too, such as "ENOENT".
    const isRpcCode = error instanceof RpcError || (Number.isInteger(code) && (code as number) < 0);
    throw new RpcError(isRpcCode ? (code as number) : INTERNAL_ERROR, String(redacted[0]), redacted[1]);
  }

  return {
    name: "redact",
    phase: "conceal",
    result(result, context) {
      const redacted = clean(result, RESULT);
      // Stages further out can read the tool's own result in `context.original`, so that is redacted too.
      const { original } = context;
      if (original) replaceOriginal(context, original === result ? redacted : clean(original, RESULT));
      if (redacted === result) return result;
      explain(context, "the result holds a secret");
      // A hook may pass an invalid result through unchanged, but a result that it has changed has to be an
      // object.
      if (!isRecord(redacted))
        return { content: [addedText(typeof redacted === "string" ? redacted : stringifyExact(redacted))] };
      const needsMark = isRecord(redacted._meta ?? {}) && !isWithinSize(redacted, NEVER_STORED_BYTES);
      const marked = needsMark ? withMetaKey(redacted, CHANGED_KEY, true) : redacted;
      return redacted.structuredContent === result.structuredContent
        ? marked
        : fitToOutputSchema(marked, result, context);
    },
    callTool: (call, next, context) => next(call).catch((error: unknown) => rethrow(error, context)),
    // A request for input is left alone, because its `requestState` has to return to the server unchanged.
    readResource: (params, next, context) =>
      next(params).then(
        (answer) => (answer?.resultType === "input_required" ? answer : clean(answer, READ_RESULT)),
        (error: unknown) => rethrow(error, context),
      ),
    servesResources: false,
    notify(notification) {
      const params = clean(notification.params, NOTIFICATION_PARAMS);
      return params === notification.params ? notification : { ...notification, params };
    },
    // Core and other middleware call this for values that pass through no hook, such as what they log. An
    // array holds a call's arguments together with its outcome, and even a short password in the arguments
    // has to be removed from the rest.
    conceal: (value) => clean(value, {}, Array.isArray(value) ? SHORTEST_IN_LOG : undefined),
  };
}

/** Makes redacted structured content fit the tool's `outputSchema`, if the tool has one. */
async function fitToOutputSchema(
  redacted: ToolResult,
  result: ToolResult,
  context: Context,
): Promise<ToolResult> {
  const schema = (await context.tool())?.outputSchema;
  if (!isRecord(schema)) return redacted;
  const { fitSchema } = await import("./fit-schema.js");
  const fitted = fitSchema(redacted, result.structuredContent, schema);
  // A stand-in (dummy value) from an earlier `redact` may look like a secret, and be replaced by the same
  // value again. That result already has its note, so no second one is added.
  return jsonEqual(fitted.structuredContent, result.structuredContent)
    ? { ...redacted, structuredContent: result.structuredContent }
    : fitted;
}
