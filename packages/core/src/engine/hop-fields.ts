import type { Meta } from "../contract/mcp.js";
import { isRecord, omit } from "../json/values.js";
import { filterMeta, isHopKey } from "../protocol/meta.js";

type ParamsOrResult = { _meta?: Meta; [field: string]: unknown };

/**
 * The params that tie a call to an earlier `input_required` response or to a task. They are restored if a
 * stage rebuilds a call to the same tool without them.
 */
const CONTINUATION = ["inputResponses", "requestState", "task"];

/**
 * Hides from the stages the fields that belong to one hop (one connection between a client and a server), so
 * that no stage has to know the protocol version. These are `resultType: "complete"`, `progressToken` and the
 * reserved `_meta` keys. They are removed before the stages and put back afterwards, for one request and its
 * result. If no stage changes a message, the original object comes out.
 */
export class HopFields<Params extends ParamsOrResult, Answer extends ParamsOrResult> {
  /** The request as the first stage sees it. */
  readonly params: Params;
  readonly #sent: Params;
  #received: Answer | undefined;
  #answer: Answer | undefined;

  constructor(params: Params) {
    this.#sent = params;
    this.params = strip(params);
  }

  /** Restores the fields to the params that the last stage has passed on, for the server. */
  inward(params: Params): Params {
    const sent = this.#sent;
    if (params === this.params) return sent;
    const missing = CONTINUATION.filter((key) => sent[key] !== undefined && params[key] === undefined);
    const continuation = params.name === sent.name ? missing.map((key) => [key, sent[key]]) : [];
    return restoreMeta({ ...params, ...Object.fromEntries(continuation) }, sent);
  }

  /** Removes the fields from the server's result, for the last stage. */
  receive(answer: Answer): Answer {
    this.#received = answer;
    this.#answer = strip(answer);
    return this.#answer;
  }

  /** Restores the fields to the result that the first stage has returned, for the caller. */
  outward(answer: Answer): Answer {
    const received = this.#received;
    if (received === undefined || received === this.#answer) return answer;
    if (answer === this.#answer) return received;
    const typed = received.resultType === "complete" ? { resultType: "complete", ...answer } : answer;
    return restoreMeta(typed, received);
  }
}

function strip<T extends ParamsOrResult>(message: T): T {
  if (!isRecord(message)) return message;
  // Any other `resultType` is kept, since it marks the result as incomplete.
  const bare = message.resultType === "complete" ? omit(message, "resultType") : message;
  if (!isRecord(bare._meta)) return bare;
  const _meta = filterMeta(bare._meta, (key) => !isHopKey(key));
  if (_meta === bare._meta) return bare;
  return Object.keys(_meta).length > 0 ? { ...bare, _meta } : omit(bare, "_meta");
}

function restoreMeta<T extends ParamsOrResult>(message: T, source: ParamsOrResult): T {
  const own = isRecord(source._meta) ? filterMeta(source._meta, isHopKey) : {};
  return Object.keys(own).length > 0 ? { ...message, _meta: { ...message._meta, ...own } } : message;
}
