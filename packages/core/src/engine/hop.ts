import type { Meta } from "../contract/mcp.js";
import { isRecord, omit } from "../json/values.js";
import { filterMeta, isHopKey } from "../protocol/meta.js";

type Message = { _meta?: Meta; [field: string]: unknown };

/** Params that tie a call to its earlier round or to a task. */
const CONTINUATION = ["inputResponses", "requestState", "task"];

/**
 * Keeps the fields that belong to one hop away from the stages of one request, and puts them back after.
 * What no stage changed comes out as the very object that went in.
 */
export class Hop<Params extends Message, Answer extends Message> {
  /** The request as the first stage sees it. */
  readonly params: Params;
  readonly #sent: Params;
  #received: Answer | undefined;
  #answer: Answer | undefined;

  constructor(params: Params) {
    this.#sent = params;
    this.params = strip(params);
  }

  /** Readies what left the last stage for the inner side. */
  inward(params: Params): Params {
    const sent = this.#sent;
    if (params === this.params) return sent;
    const missing = CONTINUATION.filter((key) => sent[key] !== undefined && params[key] === undefined);
    const continuation = params.name === sent.name ? missing.map((key) => [key, sent[key]]) : [];
    return restoreMeta({ ...params, ...Object.fromEntries(continuation) }, sent);
  }

  /** Readies the inner side's answer for the last stage. */
  receive(answer: Answer): Answer {
    this.#received = answer;
    this.#answer = strip(answer);
    return this.#answer;
  }

  /** Readies what left the first stage for the caller. */
  outward(answer: Answer): Answer {
    const received = this.#received;
    if (received === undefined || received === this.#answer) return answer;
    if (answer === this.#answer) return received;
    const typed = received.resultType === "complete" ? { resultType: "complete", ...answer } : answer;
    return restoreMeta(typed, received);
  }
}

function strip<T extends Message>(message: T): T {
  if (!isRecord(message)) return message;
  // Any other `resultType` stays: it is what marks an answer as incomplete.
  const bare = message.resultType === "complete" ? omit(message, "resultType") : message;
  if (!isRecord(bare._meta)) return bare;
  const _meta = filterMeta(bare._meta, (key) => !isHopKey(key));
  if (_meta === bare._meta) return bare;
  return Object.keys(_meta).length > 0 ? { ...bare, _meta } : omit(bare, "_meta");
}

function restoreMeta<T extends Message>(message: T, source: Message): T {
  const own = isRecord(source._meta) ? filterMeta(source._meta, isHopKey) : {};
  return Object.keys(own).length > 0 ? { ...message, _meta: { ...message._meta, ...own } } : message;
}
