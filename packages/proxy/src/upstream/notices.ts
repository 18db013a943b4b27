// Adds notices to a response that the proxy had to fix or guess at. They go in the response itself, because a
// model never sees the proxy's log.

import { NOTICE_KEY } from "@toolpipe/core/internal";
import type { Id, Message } from "@toolpipe/core/jsonrpc";
import { appendBlocks } from "@toolpipe/core/kit";
import type { MessageSource } from "../wire/source.js";
import { failureResponse } from "./failure.js";

/**
 * Returns the response with a text block appended to its tool result, or `undefined` if it has no tool
 * result. A `"warning"` says that the result may be wrong. A `"remark"` is only a hint for a model.
 */
export function withNotice(response: Message, kind: "warning" | "remark", text: string): Message | undefined {
  const { result } = response;
  const content = result?.content ?? (result?.structuredContent === undefined ? undefined : []);
  if (!Array.isArray(content)) return undefined;
  const notice = {
    type: "text" as const,
    text: `[${text}]`,
    _meta: { [NOTICE_KEY]: kind },
  };
  return { ...response, result: appendBlocks({ ...result, content }, [notice]) };
}

const BROKEN_STRING =
  "had a raw line break or control character in a string, where a line of its log may have landed";
const NOT_UTF8 =
  "The server sent bytes that are not UTF-8. Each was replaced by U+FFFD, so this is not the exact text.";
/**
 * The methods whose responses carry data that must be exact. Listings and handshakes are not among them: a
 * listing with a log line in a description is better than no listing.
 */
const CARRIES_DATA = /^(?:tools\/call|resources\/read|prompts\/get|tasks\/(?:get|result))$/;

/**
 * Adds a notice to a response in which a string had to be fixed, for invalid UTF-8 or a raw control
 * character. In the second case the data may be corrupt, so a result with no place for a notice, such as a
 * resource or a prompt, is replaced by an error.
 */
export function withFixNotices(
  response: Message,
  { faults, hasBreakInString }: MessageSource,
  request: { id: Id; method: string },
  server: { name: string; isRemote: boolean },
): Message {
  if (!faults || !CARRIES_DATA.test(request.method)) return response;
  const annotated = (faults.includes("encoding") && withNotice(response, "remark", NOT_UTF8)) || response;
  // Only on stdio does a server's log share a stream with its responses.
  if (!hasBreakInString || server.isRemote) return annotated;
  const statement = `The answer of the server "${server.name}" ${BROKEN_STRING}`;
  const { error } = annotated;
  if (error) return { ...annotated, error: { ...error, message: `${error.message} [${statement}.]` } };
  return (
    withNotice(
      annotated,
      "warning",
      `${statement}. It was mended, but may not be what the tool meant to send.`,
    ) ?? failureResponse(statement, request, { reached: true })
  );
}

const WRONG_ID =
  "The server sent this under another id than the request's. No other request was open for it, but it may not be this one's answer.";

/**
 * Adds a warning to a response that was matched to its request despite a wrong id. It is used if the server
 * has had other ids right, since the response may then have been meant for no request.
 */
export function withWrongIdWarning(response: Message): Message {
  const { error } = response;
  if (error) return { ...response, error: { ...error, message: `${error.message} [${WRONG_ID}]` } };
  return withNotice(response, "warning", WRONG_ID) ?? response;
}
