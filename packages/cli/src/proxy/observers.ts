import { type Middleware, when } from "@toolpipe/core";
import { omit } from "@toolpipe/core/kit";
import { scriptDetector } from "@toolpipe/hosts";
import { printable } from "@toolpipe/proxy/kit";
import { callLog } from "@toolpipe/telemetry/call-log";
import { CONTENT_FIELDS, FILE_BYTES, type LoggedCall } from "../record/format.js";
import { lineFile } from "../record/line-file.js";
import { recorder } from "../record/recorder.js";
import { linesOfCall } from "../record/words.js";
import { UsageError } from "../usage-error.js";
import { profileFinder } from "./clients.js";
import type { ProxyCommandSettings } from "./settings.js";

/**
 * Returns the stages that implement `--verbose`, `--log` and `--record`. They go outermost, where they see
 * each call as the host does. A call from a script (code that a model writes) is marked as such.
 */
export function observersFor(settings: ProxyCommandSettings, warn: (line: string) => void): Middleware[] {
  const { verbose, log, record, targets, prefixNames, profiles } = settings;
  const maxBytes = settings.maxFileBytes ?? FILE_BYTES.usual;
  if (log && log === record) throw new UsageError("--log and --record each need a file of their own");
  const toLog = log && lineFile(log, { what: "log", start: '{"time":', maxBytes, warn: warn });
  const recording = record ? recorder(record, { maxBytes, warn: warn }) : undefined;
  const profileOf = profileFinder(settings);
  const server = settings.name ?? (prefixNames ? undefined : targets[0]?.name);

  const logAs = (script?: true): Middleware =>
    callLog((logged) => {
      const call: LoggedCall = { ...logged, server, ...profileOf(logged.caller.client), script };
      if (verbose) for (const line of linesOfCall(call)) warn(printable(line, 1000));
      if (toLog) toLog(JSON.stringify(CONTENT_FIELDS.reduce(omit, call)));
      recording?.record(call, profiles?.[call.host ?? call.profile ?? ""]);
    }, recording && { arguments: true, originals: true, results: true });
  const isScript = scriptDetector(settings.host, profiles);
  return [
    when((_, context) => isScript(context), logAs(true)),
    when((_, context) => !isScript(context), logAs()),
    ...(recording ? [recording.stage] : []),
  ];
}
