import type { Middleware } from "@toolpipe/core";
import { keepAlive } from "@toolpipe/resilience/keep-alive";
import type { HostReader } from "./readers.js";

/**
 * How long before the host's timeout the note is sent in place of the result: `ms`, or this `share` of the
 * timeout if that is less.
 */
const NOTE_MARGIN = { ms: 5000, share: 0.2 };
/** Progress is sent this many times within the host's timeout, so that one late notification does no harm. */
const PROGRESS_PER_TIMEOUT = 4;

/**
 * Makes `keepAlive` for a host that times out a silent call, or returns `undefined` for any other host. The
 * stage sends progress notifications. If that can't keep the host waiting, it responds with a note that tells
 * the model to collect the result with `read_result`. A script (code that a model has written to call tools)
 * never gets that note in place of its data.
 */
export function hostKeepAlive(
  { traits, isScript }: HostReader,
  giveUpAfterMs: number | undefined,
): Middleware | undefined {
  const { callTimeoutMs = Infinity, ignoresProgress } = traits ?? {};
  if (callTimeoutMs === Infinity) return undefined;
  const margin = Math.min(NOTE_MARGIN.ms, Math.floor(callTimeoutMs * NOTE_MARGIN.share));
  const stage = keepAlive({
    giveUpAfterMs,
    progressEveryMs: ignoresProgress ? Infinity : Math.ceil(callTimeoutMs / PROGRESS_PER_TIMEOUT),
    noteAfterMs: isScript ? Infinity : callTimeoutMs - margin,
  });
  // `stores: true` would make the pipeline redact the result again before this stage. It has already been
  // redacted before the budget stage, which is further in, so that would only cost time.
  return { ...stage, stores: false };
}
