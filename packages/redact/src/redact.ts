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
import { type Members, redacting } from "./redactor.js";

const SHORTEST_IN_LOG = 3;
/** A hop further out may store a longer result, and has to know that it must not be written back. */
const NEVER_STORED_BYTES = 1000;

export const description: MiddlewareDescription = { name: "redact", options: optionRules };

/**
 * Puts `[redacted]` in place of secrets in results, errors, resources, progress and log messages. It does so before
 * any stage of its pipeline stores them, wherever it stands.
 *
 * @example
 * pipeline([forHost(), redact({ keys: ["password"], patterns: [/bake_[a-z0-9]{32}/] })]).attach(server);
 */
export function redact(options: RedactOptions = {}): Middleware {
  const rules = readRules(options);
  const clean = <T>(message: T, members: Members = {}, shortest?: number): T =>
    redacting(rules, message, (value, redactor) => redactor.fields(value, members) as T, shortest);

  /** An error with no secret is thrown as it is, so that an SDK still knows its class. */
  function rethrow(error: unknown, context: RequestContext): never {
    const { code, message, data } = isRecord(error)
      ? error
      : { code: undefined, message: error, data: undefined };
    const parts = [message, data];
    const redacted = clean(parts);
    if (redacted === parts) throw error;
    explain(context, "the error holds a secret");
    const isRpcCode = error instanceof RpcError || (Number.isInteger(code) && (code as number) < 0);
    throw new RpcError(isRpcCode ? (code as number) : INTERNAL_ERROR, String(redacted[0]), redacted[1]);
  }

  return {
    name: "redact",
    phase: "conceal",
    result(result, context) {
      const redacted = clean(result, RESULT);
      const { original } = context;
      if (original) replaceOriginal(context, original === result ? redacted : clean(original, RESULT));
      if (redacted === result) return result;
      explain(context, "the result holds a secret");
      // A hook may pass on what is no result, but not make such a thing.
      if (!isRecord(redacted))
        return { content: [addedText(typeof redacted === "string" ? redacted : stringifyExact(redacted))] };
      const needsMark = isRecord(redacted._meta ?? {}) && !isWithinSize(redacted, NEVER_STORED_BYTES);
      const marked = needsMark ? withMetaKey(redacted, CHANGED_KEY, true) : redacted;
      return redacted.structuredContent === result.structuredContent
        ? marked
        : withinSchema(marked, result, context);
    },
    callTool: (call, next, context) => next(call).catch((error: unknown) => rethrow(error, context)),
    // What is not a read's answer yet has a `requestState`, which has to come back as it is.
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
    // Several values together are a call's arguments with what it gave, for a log. A short password has to go from those too.
    conceal: (value) => clean(value, {}, Array.isArray(value) ? SHORTEST_IN_LOG : undefined),
  };
}

async function withinSchema(redacted: ToolResult, result: ToolResult, context: Context): Promise<ToolResult> {
  const schema = (await context.tool())?.outputSchema;
  if (!isRecord(schema)) return redacted;
  const { fitSchema } = await import("./fit-schema.js");
  const fitted = fitSchema(redacted, result.structuredContent, schema);
  // A stand-in of another hop's may have the form of a secret, and has its note already.
  return jsonEqual(fitted.structuredContent, result.structuredContent)
    ? { ...redacted, structuredContent: result.structuredContent }
    : fitted;
}
