// Builds the summary of a recorded call: the data for its row in the list on the page of `toolpipe view`.

import { isRecord, omit, stringifyExact } from "@toolpipe/core/kit";
import { countsAsError, type RecordedCall, serverNameOf } from "../record/format.js";
import { outcomeInWords } from "../record/words.js";
import type { CallRelations } from "./links.js";
import type { CallSummary } from "./page/data.js";
import { realCallOf } from "./real-call.js";
import { type CallSides, type FullSide, hostProfileOf } from "./sides.js";

const PREVIEW_LENGTH = 100;

export function summaryOf(
  call: RecordedCall,
  { sent, given, model }: CallSides,
  { links, isRunning }: CallRelations,
): CallSummary {
  const { outcome, whyNoOriginal } = call;
  const { name: tool, args } = realCallOf(call);
  const isEmpty =
    call.isEmpty || (call.result !== undefined && outcome !== "pending" && isBlank(model ?? given));
  // For a call that reads an earlier result, the preview leaves out the `id`, since the link to that call
  // says more.
  const isRead = isRecord(args) && links.some(({ kind }) => kind !== "refers");
  return {
    tool,
    through: tool === call.tool ? undefined : String(call.tool),
    server: serverNameOf({ ...call, tool }),
    preview: previewOf(isRead ? omit(args, "id") : args),
    time: call.time,
    caller: hostProfileOf(call)?.title ?? String(call.caller.client ?? "no name"),
    outcome: isRunning ? "still running" : outcomeInWords({ ...call, isEmpty: isEmpty || undefined }),
    durationMs: call.durationMs,
    sent: sent.size,
    got: call.script || outcome === "pending" ? { text: 0, media: 0 } : (model ?? given).size,
    isUsual: outcome === "ok" && !isEmpty,
    isError: !isRunning && countsAsError(call),
    // A stage can have changed only a result or an error that came from the server or its connection.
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
  return parts.every(
    ({ kind, body = "", isNotForModel }) => isNotForModel || (kind === "text" && !/\S/.test(body)),
  );
}
