import { printable } from "../log.js";
import { tooLarge, type Unreadable } from "../wire/codec.js";
import { Outline } from "../wire/outline.js";
import type { Rest } from "./scanner.js";

const MAX_LOGGED_LENGTH = 2000;
/** How much of a rest is searched for the start of a message. */
const MAX_SEARCHED_BYTES = 65_536;
const JSONRPC = "jsonrpc";

const key = (names: string): string => `\\\\?["']?(?:${names})\\\\?["']?\\s{0,8}:`;
/** The start of a message, also as a debugger or Python prints one, or as a log of JSON quotes one. */
const MESSAGE_START = new RegExp(
  `\\{\\s{0,64}(?:${key("id|method")}[^{}]{0,128}?)?${key("jsonrpc|result|params")}|\\{\\s{0,64}(?:${key("id")}[^{}]{0,128}?)?${key("error")}\\s{0,8}\\{`,
);
const RESULT_START = /^\{\s*"result"\s*:\s*\{\s*"(?:content|structuredContent|tools|contents)"/;
const BASE64_RUN = /[A-Za-z0-9+/]{200}[A-Za-z0-9+/]*/g;

export interface LeftoverHandlers {
  /** A line that is safe to log. */
  onNoise(line: string): void;
  /** With `isQuoted`, it may be no more than a log of a message that is sent properly too. */
  onUnreadable(unreadable: Unreadable, options: { isQuoted: boolean }): void;
}

/** What was meant as a message, or shows one, while more of it may come. */
interface Fragment {
  outline: Outline;
  size: number;
  hasSingleQuotes: boolean;
  isQuoted: boolean;
  isBroken: boolean;
  isOversize: boolean;
  /** Whether it is a message beyond doubt, and not some JSON of the server's own. */
  isProtocol: boolean;
  isReported: boolean;
}

/** Sorts what a server writes beside its messages: noise is logged, and a broken message fails its call unlogged. */
export class Leftovers {
  readonly #maxBytes: number;
  readonly #handlers: LeftoverHandlers;
  #fragment: Fragment | undefined;
  #isMidLine = false;
  #isWaiting = false;

  constructor(maxBytes: number, handlers: LeftoverHandlers) {
    this.#maxBytes = maxBytes;
    this.#handlers = handlers;
  }

  get isIdle(): boolean {
    return !this.#fragment;
  }

  /** Whether a broken message's call may be waiting for the rest of it. */
  get isWaiting(): boolean {
    return this.#isWaiting && !this.isIdle;
  }

  add(rest: Rest): void {
    this.#isMidLine = rest.bytes.at(-1) !== 0x0a;
    this.#isWaiting = true;
    const head = rest.bytes.toString("latin1", 0, MAX_SEARCHED_BYTES);
    const found = head.search(MESSAGE_START);
    // The rest of an earlier message would be indented, or start in the middle of something.
    if (found === 0) this.end();
    const start = this.#fragment ? 0 : found;
    if (start !== 0) this.#log(start < 0 ? rest.bytes : rest.bytes.subarray(0, start));
    if (start < 0) return;
    const hasSingleQuotes = /^\{\s*'/.test(head.slice(start, start + 80));
    this.#fragment ??= {
      outline: new Outline({ readsMembers: true }),
      size: 0,
      hasSingleQuotes,
      isQuoted: hasSingleQuotes || head.slice(0, start).trim() !== "",
      isBroken: rest.isBroken,
      isOversize: rest.isOversize,
      isProtocol: RESULT_START.test(head.slice(start)),
      isReported: false,
    };
    this.#extend(this.#fragment, rest.bytes.subarray(start));
  }

  /** Fails a broken message's call now. What may yet come of its line is still kept out of the log. */
  stopWaiting(): void {
    this.#isWaiting = false;
    if (!this.#isMidLine) this.end();
    else if (this.#fragment) this.#report(this.#fragment);
  }

  /** No more of a broken message will come. */
  end(): void {
    const fragment = this.#fragment;
    this.#fragment = undefined;
    if (!fragment) return;
    this.#report(fragment);
    if (fragment.isQuoted || !fragment.isReported)
      this.#handlers.onNoise(`[${fragment.size} bytes that look like a message are left out]`);
  }

  #extend(fragment: Fragment, bytes: Buffer): void {
    const { outline } = fragment;
    outline.add(
      fragment.hasSingleQuotes ? Buffer.from(bytes.toString("latin1").replaceAll("'", '"'), "latin1") : bytes,
    );
    fragment.size += bytes.length;
    fragment.isProtocol ||= bytes.includes(JSONRPC);
    if (!outline.isOpen) this.end();
    else if (outline.id !== undefined && outline.kind) this.#report(fragment);
  }

  #report(fragment: Fragment): void {
    const { outline, isQuoted, isBroken, isOversize, isProtocol, isReported } = fragment;
    const { id } = outline;
    const kind = outline.kind ?? (isProtocol && id !== undefined ? "response" : undefined);
    const isMessage = isProtocol ? !isQuoted || kind === "response" : !isQuoted && id !== undefined;
    if (isReported || !isBroken || !kind || !isMessage) return;
    fragment.isReported = true;
    const unreadable = isOversize
      ? tooLarge(this.#maxBytes, { id, kind })
      : { fault: "is not valid JSON", id, kind };
    this.#handlers.onUnreadable(unreadable, { isQuoted });
  }

  #log(bytes: Buffer): void {
    for (const line of bytes.toString("utf8", 0, MAX_SEARCHED_BYTES).split("\n")) {
      const text = line.trimEnd().replace(BASE64_RUN, "[base64]");
      if (text) this.#handlers.onNoise(printable(text, MAX_LOGGED_LENGTH));
    }
  }
}
