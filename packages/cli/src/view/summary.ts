// A recorded call, as a row of the page's list.

import { isRecord, omit, stringifyExact } from "@toolpipe/core/kit";
import { endedBadly, type RecordedCall, serverOf } from "../record/format.js";
import { outcomeInWords } from "../record/words.js";
import type { Ties } from "./links.js";
import type { CallSummary } from "./page/data.js";
import { realCallOf } from "./real-call.js";
import { type FullSide, readerOf, type Sides } from "./sides.js";

const PREVIEW_LENGTH = 100;

export function summaryOf(
  call: RecordedCall,
  { sent, given, model }: Sides,
  { links, isRunning }: Ties,
): CallSummary {
  const { outcome, whyNoOriginal } = call;
  const { name: tool, args } = realCallOf(call);
  const isEmpty =
    call.isEmpty || (call.result !== undefined && outcome !== "pending" && isBlank(model ?? given));
  // A read's link says more than its id.
  const isRead = isRecord(args) && links.some(({ kind }) => kind !== "refers");
  return {
    tool,
    through: tool === call.tool ? undefined : String(call.tool),
    server: serverOf({ ...call, tool }),
    preview: previewOf(isRead ? omit(args, "id") : args),
    time: call.time,
    caller: readerOf(call)?.title ?? String(call.caller.client ?? "no name"),
    outcome: isRunning ? "still running" : outcomeInWords({ ...call, isEmpty: isEmpty || undefined }),
    durationMs: call.durationMs,
    sent: sent.size,
    got: call.script || outcome === "pending" ? { text: 0, media: 0 } : (model ?? given).size,
    isUsual: outcome === "ok" && !isEmpty,
    isError: !isRunning && endedBadly(call),
    // A stage that answers by itself has changed nothing of a server's.
    isChanged:
      (call.sizes.original !== undefined || whyNoOriginal === "error" || whyNoOriginal === "unreachable") &&
      call.changes?.length !== 0,
    links,
  };
}

function previewOf(args: unknown): string {
  const json = stringifyExact(args ?? {});
  if (json === "{}") return "";
  return json.length > PREVIEW_LENGTH ? `${json.slice(0, PREVIEW_LENGTH)}…` : json;
}

function isBlank({ parts }: FullSide): boolean {
  return parts.every(({ kind, body = "", isAside }) => isAside || (kind === "text" && !/\S/.test(body)));
}
