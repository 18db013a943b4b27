// Words the remedy for a finding of `toolpipe check`, both as a use of the proxy and as middleware in code.
import { printable } from "@toolpipe/proxy/kit";
import { type CheckFinding, FIX_BY_DROPPING_SCHEMAS, FIX_WITH_ALIASES } from "./findings.js";
import type { ProxyMark } from "./proxy-mark.js";

/** The facts about the check that decide which remedy applies. */
export interface RemedyContext {
  /**
   * Set if the tool is behind toolpipe's proxy already. That proxy adapts results to each caller's host ("by
   * caller"), to the host in its `--host` ("fixed"), or not at all ("none").
   */
  mark?: ProxyMark;
  /** The host that `--host` names. */
  host?: string;
}

/**
 * The proxy fixes these findings in the way that the caller's host needs, and so only for a host that it
 * recognises.
 */
const HOST_DEPENDENT_KINDS: CheckFinding["kind"][] = [
  "duplicated",
  "structured-only",
  "base64-in-text",
  "awkward",
  "empty",
  "lost",
];

/** Formats a finding and its remedy. `sign` is "!" for a finding, and "~" for a mere remark. */
export function linesOfFinding(finding: CheckFinding, remedyContext: RemedyContext, sign = "!"): string[] {
  return [`  ${sign} ${printable(finding.message, 500)}`, `    ${remedyFor(finding, remedyContext)}`];
}

export function remedyFor(
  { kind, mendedBy }: Pick<CheckFinding, "kind" | "mendedBy">,
  { mark, host }: RemedyContext,
): string {
  if (!mendedBy) return "only the server can fix this";
  if (mendedBy === FIX_WITH_ALIASES)
    return `fixed by "aliases": true in the proxy's settings or config, or in code by ${mendedBy}; a host's rules then have to name the aliases`;
  // Dropping `outputSchema`, after which no result can violate it, is also done only for a recognised host.
  const needsHost = HOST_DEPENDENT_KINDS.includes(kind) || mendedBy === FIX_BY_DROPPING_SCHEMAS;
  const verb =
    kind === "empty"
      ? "only the server can add content, but the model is told that it is empty by"
      : "fixed by";
  if (mark === "none") return `${verb} the proxy's default stages, which --use none has taken out`;
  if (!mark) {
    const flag =
      !needsHost || kind === "lost" || (host && host !== "generic")
        ? ""
        : " (with --host generic for a host that it doesn't know)";
    return `${verb} toolpipe proxy${flag}, or in code by ${mendedBy}`;
  }
  if (needsHost && mark === "fixed")
    return "the proxy adapts every result for the host in its --host; without that option, it adapts to each caller";
  if (needsHost && (host === undefined || host === "generic"))
    return "the proxy has left this as it is, since it fixes this only for a host that it knows; check --host NAME shows what that host gets";
  return "the proxy has left this as it is, and only the server can fix it";
}
