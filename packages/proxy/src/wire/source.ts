import type { AuthInfo } from "@toolpipe/core";
import type { Message } from "@toolpipe/core/jsonrpc";
import type { WireFault } from "./faults.js";

/**
 * A message as it was received, with its original bytes and HTTP context. It is passed along beside the
 * message, and beside any message that middleware derives from it, so that an unchanged message can be sent
 * on byte for byte.
 */
export interface MessageSource {
  message: Message;
  /** The original line with its line break, if the message came as one valid line. */
  line?: Buffer;
  /** The original JSON text, if it may have numbers that a double can't hold. */
  inexactJson?: string;
  /** The `Mcp-Param-*` headers of the HTTP request that carried the message. */
  paramHeaders?: Record<string, string>;
  /** All headers of the HTTP request in which a host sent the message. */
  headers?: Record<string, unknown>;
  /** Who sent that HTTP request, if it was authenticated. */
  authInfo?: AuthInfo;
  /** What was invalid about the message, and has been fixed. */
  faults?: WireFault[];
  /** Whether a string in the message had a raw line break, or another control character other than a tab. */
  hasBreakInString?: boolean;
}
