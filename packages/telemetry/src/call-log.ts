import type { Change, Context, Middleware, Outcome } from "@toolpipe/core";
import {
  check,
  checkOptions,
  concealed,
  type MiddlewareDescription,
  rules,
  watchChanges,
} from "@toolpipe/core/kit";
import {
  messageOf,
  observe,
  type PayloadOptions,
  payloadRules,
  type Sizes,
  sizesOf,
  type Verdict,
  verdictOn,
} from "./observe.js";

export interface CallRecord extends Verdict {
  /** When the call came, in ISO 8601. */
  time: string;
  requestId?: string | number;
  /** As far as it is known: the host's name, the OAuth client, `authInfo.extra.sub` and the HTTP session. Never a token. */
  caller: { client?: string; clientId?: string; subject?: string; sessionId?: string };
  tool: string;
  durationMs: number;
  sizes: Sizes;
  /** What the stages inside have done to the result: the first hundred changes. */
  changes: Change[];
  /** How many more there were. */
  moreChanges?: number;
  arguments?: unknown;
  result?: Outcome;
  error?: string;
}

export const callLogDescription: MiddlewareDescription = { name: "call-log", options: payloadRules };

const MAX_CHANGES = 100;

/**
 * Gives `log` one record for each call, when it has ended. Put it outermost.
 *
 * @example
 * pipeline([callLog((record) => console.error(JSON.stringify(record))), forHost()]).attach(server);
 */
export function callLog(log: (record: CallRecord) => unknown, options: PayloadOptions = {}): Middleware {
  check("callLog", "the first argument", log, rules.function);
  const wanted = checkOptions("callLog", options, payloadRules);

  return {
    name: "callLog",
    callTool(call, next, context) {
      const [time, start] = [Date.now(), performance.now()];
      const changesSoFar = watchChanges(context);
      return observe(next(call), context, (ending) => {
        const changes = changesSoFar();
        const { outcome, errorType } = verdictOn(ending, context);
        const record: CallRecord = {
          time: isoTime(time),
          requestId: context.requestId,
          caller: callerOf(context),
          tool: call.name,
          durationMs: Math.round((performance.now() - start) * 1000) / 1000,
          outcome,
          errorType,
          sizes: sizesOf(ending, context),
          changes: changes.slice(0, MAX_CHANGES),
        };
        if (changes.length > MAX_CHANGES) record.moreChanges = changes.length - MAX_CHANGES;
        if (wanted.arguments) record.arguments = concealed(context, call.arguments);
        if (wanted.results && "error" in ending) record.error = concealed(context, messageOf(ending.error));
        else if (wanted.results) record.result = concealed(context, ending.answer);
        return log(record);
      });
    },
  };
}

function callerOf({ clientInfo, authInfo, sessionId }: Context): CallRecord["caller"] {
  const subject = authInfo?.extra?.sub ?? undefined;
  return {
    client: clientInfo?.name,
    clientId: authInfo?.clientId,
    subject: subject === undefined ? subject : String(subject),
    sessionId,
  };
}

/** Formatting a date costs more than the rest of a record, so the calls of one second share that. */
let latest = { second: Number.NaN, text: "" };

function isoTime(ms: number): string {
  const second = Math.floor(ms / 1000);
  if (second !== latest.second)
    latest = { second, text: new Date(ms).toISOString().slice(0, -"000Z".length) };
  return `${latest.text}${String(ms % 1000).padStart(3, "0")}Z`;
}
