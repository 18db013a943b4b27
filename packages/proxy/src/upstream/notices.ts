// What has happened to an answer on its way is said in that answer, since a model never sees the proxy's log.

import { NOTICE_KEY } from "@toolpipe/core/internal";
import type { Id, Message } from "@toolpipe/core/jsonrpc";
import { appendBlocks } from "@toolpipe/core/kit";
import type { Source } from "../wire/source.js";
import { failureResponse } from "./failure.js";

/** The response with a notice at the end of its tool result; `undefined` if it has no blocks for one to follow. */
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
/** The answers to these hold data. A listing or a handshake with a log in a description is better than none. */
const CARRIES_DATA = /^(?:tools\/call|resources\/read|prompts\/get|tasks\/(?:get|result))$/;

/** An answer that was mended inside a string says so. If it may be wrong and has no place to say that, it fails. */
export function admittingMends(
  response: Message,
  { faults, hasBreakInString }: Source,
  request: { id: Id; method: string },
  server: { name: string; isRemote: boolean },
): Message {
  if (!faults || !CARRIES_DATA.test(request.method)) return response;
  const told = (faults.includes("encoding") && withNotice(response, "remark", NOT_UTF8)) || response;
  // Only on stdio does a log share its stream with the answers.
  if (!hasBreakInString || server.isRemote) return told;
  const statement = `The answer of the server "${server.name}" ${BROKEN_STRING}`;
  const { error } = told;
  if (error) return { ...told, error: { ...error, message: `${error.message} [${statement}.]` } };
  return (
    withNotice(told, "warning", `${statement}. It was mended, but may not be what the tool meant to send.`) ??
    failureResponse(statement, request, { reached: true })
  );
}

const WRONG_ID =
  "The server sent this under another id than the request's. No other request was open for it, but it may not be this one's answer.";

/** For an answer with a wrong id from a server that has had its ids right, and so may have meant no request by it. */
export function admittingWrongId(response: Message): Message {
  const { error } = response;
  if (error) return { ...response, error: { ...error, message: `${error.message} [${WRONG_ID}]` } };
  return withNotice(response, "warning", WRONG_ID) ?? response;
}
