// The format of a recording: a line of JSON for each call. docs/recording.md describes it.
import type { Tool } from "@toolpipe/core";
import type { HostProfile } from "@toolpipe/hosts";
import type { CallRecord } from "@toolpipe/telemetry";

export const RECORDING_VERSION = 1;

/** How every line starts. Each has the version, since several proxies of several releases may share a file. */
export const LINE_START = '{"recording":';

/** The size at which a log or a recording moves aside for a new one. */
export const FILE_BYTES = { least: 2 ** 16, usual: 64 * 2 ** 20, most: 256 * 2 ** 20 };

/** Where the calls go that came before those in a file. */
export const olderFileOf = (file: string): string => `${file}.1`;

/** The fields that hold what was said. A recording has them, and a log does not. */
export const PAYLOADS = ["arguments", "original", "originalError", "result", "error", "errorData"] as const;

/** A line of `--log`. */
export interface LoggedCall extends CallRecord {
  /** The name of the proxy's server, if it has only one. The tools of several have it in their names. */
  server?: string;
  /** The host that the caller was recognised as. */
  host?: string;
  /** The profile whose form the result was given. */
  profile?: string;
  /** Set if the call came from a model's script, which reads the result in the model's place. */
  script?: true;
}

/** The name of a call's server. The tools of a proxy with several servers have it in their names. */
export function serverOf({ server, tool }: Pick<LoggedCall, "server" | "tool">): string {
  return server ?? /^(.*?)__/.exec(tool)?.[1] ?? "a server with no name";
}

/** Whether a call counts among the errors. One that its host gave up on does. */
export function endedBadly({ outcome }: LoggedCall): boolean {
  return outcome === "error" || outcome === "failed" || outcome === "cancelled";
}

export interface RecordedCall extends LoggedCall {
  recording: number;
  /** What the config's `profiles` says of the host. */
  traits?: HostProfile;
  /** What the tool's definition has that changes how a host treats its result. */
  definition?: Partial<Tool>;
  /** The fields that were too large to be recorded whole. */
  shortened?: string[];
}
