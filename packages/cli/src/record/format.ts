// This folder writes and reads the files of `--log` and `--record`, which have one line of JSON for each tool
// call. A recording also has the arguments and results, for `toolpipe view`. Several proxies may share a
// file, so each line stands alone, and a write that fails never fails a call. This file defines the format.
import type { Tool } from "@toolpipe/core";
import type { HostProfile } from "@toolpipe/hosts";
import type { CallRecord } from "@toolpipe/telemetry";

export const RECORDING_VERSION = 1;

/**
 * How every line of a recording starts. Each line has the version, since proxies of different releases may
 * share a file.
 */
export const LINE_START = '{"recording":';

/** The minimum, default and maximum of the size at which a log or a recording is rotated. */
export const FILE_BYTES = { least: 2 ** 16, usual: 64 * 2 ** 20, most: 256 * 2 ** 20 };

/** The name that a file gets when it is rotated. */
export const olderFileOf = (file: string): string => `${file}.1`;

/** The fields that hold a call's content, which may be secret. A recording has them, and a log does not. */
export const CONTENT_FIELDS = [
  "arguments",
  "original",
  "originalError",
  "result",
  "error",
  "errorData",
] as const;

/** A line of `--log`. */
export interface LoggedCall extends CallRecord {
  /**
   * The proxy's `--name`, or else the name of its server if it has only one. With several, the name is the
   * tool's prefix.
   */
  server?: string;
  /** The host that the caller was recognised as. */
  host?: string;
  /** The profile that the result was adapted to. */
  profile?: string;
  /** Set if the call came from a model's script, which reads the result in the model's place. */
  script?: true;
}

/** Returns the name of a call's server, from `server` or else from the tool's `SERVER__` prefix. */
export function serverNameOf({ server, tool }: Pick<LoggedCall, "server" | "tool">): string {
  return server ?? /^(.*?)__/.exec(tool)?.[1] ?? "a server with no name";
}

/** Whether a call counts as an error. A call that its host cancelled does. */
export function countsAsError({ outcome }: LoggedCall): boolean {
  return outcome === "error" || outcome === "failed" || outcome === "cancelled";
}

/** A line of `--record`. */
export interface RecordedCall extends LoggedCall {
  /** The version of the format. */
  recording: number;
  /** What the config's `profiles` says of the host. */
  traits?: HostProfile;
  /** The parts of the tool's definition that change how a host treats its result. */
  definition?: Partial<Tool>;
  /** The fields that were too large to be recorded whole. */
  shortened?: string[];
}
