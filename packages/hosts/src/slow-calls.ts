import type { Middleware } from "@toolpipe/core";
import { keepAlive } from "@toolpipe/resilience/keep-alive";
import type { Reader } from "./readers.js";

/** How long before a host's limit the note is sent: this much, or this share of a short limit. */
const MARGIN = { ms: 5000, share: 0.2 };
/** Progress is sent this many times within a host's limit, so that one late message does no harm. */
const REPORTS = 4;

/** `keepAlive` for a host that gives up on a silent call. A script gets progress, and never a note in place of its data. */
export function hostKeepAlive(
  { traits, isScript }: Reader,
  giveUpAfterMs: number | undefined,
): Middleware | undefined {
  const { callTimeoutMs = Infinity, ignoresProgress } = traits ?? {};
  if (callTimeoutMs === Infinity) return undefined;
  const margin = Math.min(MARGIN.ms, Math.floor(callTimeoutMs * MARGIN.share));
  const stage = keepAlive({
    giveUpAfterMs,
    progressEveryMs: ignoresProgress ? Infinity : Math.ceil(callTimeoutMs / REPORTS),
    noteAfterMs: isScript ? Infinity : callTimeoutMs - margin,
  });
  // Secrets are taken out before the budget, which is further in. Another run of the redactor would only cost time.
  return { ...stage, stores: false };
}
