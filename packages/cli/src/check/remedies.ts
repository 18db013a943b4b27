// What to do about a finding, for someone who has flags and for someone who has code.
import { printable } from "@toolpipe/proxy/kit";
import { BY_ALIASES, BY_DROPPING_SCHEMAS, type Finding } from "./findings.js";
import type { ProxyMark } from "./proxy-mark.js";

/** What the check has gone through, and for whom. */
export interface Situation {
  /** Set if the tool is behind toolpipe's proxy already. */
  mark?: ProxyMark;
  /** The host of `--host`. */
  host?: string;
}

/** The proxy mends these in the way that the caller's host needs, and so only for one that it knows. */
const BY_HOST: Finding["kind"][] = [
  "duplicated",
  "structured-only",
  "base64-in-text",
  "awkward",
  "empty",
  "lost",
];

export function linesOfFinding(finding: Finding, situation: Situation, sign = "!"): string[] {
  return [`  ${sign} ${printable(finding.message, 500)}`, `    ${remedyFor(finding, situation)}`];
}

export function remedyFor(
  { kind, mendedBy }: Pick<Finding, "kind" | "mendedBy">,
  { mark, host }: Situation,
): string {
  if (!mendedBy) return "only the server can mend this";
  if (mendedBy === BY_ALIASES)
    return `mended by "aliases": true in the proxy's settings or config, or in code by ${mendedBy}; a host's rules then have to name the aliases`;
  // Without the schema's promise, no result can break it.
  const needsHost = BY_HOST.includes(kind) || mendedBy === BY_DROPPING_SCHEMAS;
  const verb = kind === "empty" ? "only the server can fill it, but the model is told so by" : "mended by";
  if (mark === "none") return `${verb} the proxy's default stages, which --use none has taken out`;
  if (!mark) {
    const flag =
      !needsHost || kind === "lost" || (host && host !== "generic")
        ? ""
        : " (with --host generic for a host that it doesn't know)";
    return `${verb} toolpipe proxy${flag}, or in code by ${mendedBy}`;
  }
  if (needsHost && mark === "fixed")
    return "the proxy gives every host the form of its --host; without that, each gets its own";
  if (needsHost && (host === undefined || host === "generic"))
    return "the proxy has left this, as the check is no host that it knows; check --host NAME shows what one gets";
  return "the proxy has left this, and only the server can mend it";
}
