// Formats a logged call for people, for `--verbose`, `toolpipe status` and the page of `toolpipe view`.
import type { LoggedCall } from "./format.js";

export function sizeInWords(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 999_950 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

export function durationInWords(ms: number): string {
  return ms < 999.5 ? `${ms.toFixed(ms < 10 ? 1 : 0)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

export function outcomeInWords({ outcome, errorType, isEmpty }: LoggedCall): string {
  const cause = errorType && errorType !== "tool_error" && errorType !== outcome ? ` (${errorType})` : "";
  return `${outcome}${cause}${isEmpty ? ", empty" : ""}`;
}

export function callerInWords({
  caller,
  host,
  profile,
  script,
}: Pick<LoggedCall, "caller" | "host" | "profile" | "script">): string {
  const client = caller.client === undefined ? "a client with no name" : `"${caller.client}"`;
  const recognised = host && host !== profile ? `, which is ${host},` : "";
  return `${script ? "a script on " : ""}${client}${recognised} with ${profile ? `the profile ${profile}` : "no profile"}`;
}

/** Returns the lines of `--verbose`: one for the call, and one for each change that a stage made. */
export function linesOfCall(call: LoggedCall): string[] {
  const { sizes, changes, moreChanges } = call;
  const size = (what: string, bytes?: number): string[] =>
    bytes === undefined ? [] : [`${what} ${sizeInWords(bytes)}`];
  const facts = [
    `${outcomeInWords(call)} in ${durationInWords(call.durationMs)} for ${callerInWords(call)}`,
    [
      ...size("arguments", sizes.arguments),
      ...size("from the server", sizes.original),
      ...size("to the host", sizes.result),
    ].join(", "),
  ];
  return [
    facts.filter(Boolean).join("; "),
    ...changes.map(
      ({ middleware, kind, path, reason }) => `${middleware} ${kind} ${path}${reason ? `: ${reason}` : ""}`,
    ),
    ...(moreChanges ? [`and ${moreChanges} more changes`] : []),
  ].map((line) => `${call.tool}: ${line}`);
}
