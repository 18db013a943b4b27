import type { AuthInfo } from "@toolpipe/core";
import type { Message } from "@toolpipe/core/jsonrpc";
import type { WireFault } from "./faults.js";

/** A message as it was read. It travels beside that message, and beside what the stages make of it. */
export interface Source {
  message: Message;
  /** Its line, with the line break, if it came as one. */
  line?: Buffer;
  /** Its text, if that may have numbers that a double can't hold. */
  inexactJson?: string;
  /** The `Mcp-Param-*` headers that it came with. */
  paramHeaders?: Record<string, string>;
  /** All headers of the HTTP request in which a host has sent it. */
  headers?: Record<string, unknown>;
  /** Who has sent that request, where it was authenticated. */
  authInfo?: AuthInfo;
  /** What had to be mended for it to be read. */
  faults?: WireFault[];
  /** Whether a string in it had a raw line break, or another control character that is no tab. */
  hasBreakInString?: boolean;
}
