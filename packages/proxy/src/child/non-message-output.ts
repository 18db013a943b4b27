import { printable } from "../log.js";
import { tooLarge, type UnreadableMessage } from "../wire/codec.js";
import { MessageOutline } from "../wire/outline.js";
import type { SkippedBytes } from "./scanner.js";

const MAX_LOGGED_LENGTH = 2000;
/** How much of the skipped bytes is searched for the start of a message, or logged. */
const MAX_SEARCHED_BYTES = 65_536;
const JSONRPC = "jsonrpc";

const keyPattern = (names: string): string => `\\\\?["']?(?:${names})\\\\?["']?\\s{0,8}:`;
/** Matches the start of a message, also as a debugger or Python prints it, or as a JSON log escapes it. */
const MESSAGE_START = new RegExp(
  `\\{\\s{0,64}(?:${keyPattern("id|method")}[^{}]{0,128}?)?${keyPattern("jsonrpc|result|params")}|\\{\\s{0,64}(?:${keyPattern("id")}[^{}]{0,128}?)?${keyPattern("error")}\\s{0,8}\\{`,
);
const RESULT_START = /^\{\s*"result"\s*:\s*\{\s*"(?:content|structuredContent|tools|contents)"/;
const BASE64_RUN = /[A-Za-z0-9+/]{200}[A-Za-z0-9+/]*/g;

export interface NonMessageHandlers {
  /** Receives a line of noise (output that is not a message), made safe to log. */
  onNoise(line: string): void;
  /**
   * Receives a broken message. With `isQuoted`, it may be only a log's copy of a message that is also sent
   * properly.
   */
  onUnreadable(unreadable: UnreadableMessage, options: { isQuoted: boolean }): void;
}

/** Output that looks like a message but could not be read as one. More of it may follow. */
interface MessageFragment {
  outline: MessageOutline;
  size: number;
  hasSingleQuotes: boolean;
  /** Whether it looks like a log's copy of a message: it follows other text, or has single quotes. */
  isQuoted: boolean;
  /** Whether its JSON is invalid or incomplete. */
  isBroken: boolean;
  isOversize: boolean;
  /** Whether it is certainly an MCP message, and not some other JSON from the server. */
  isProtocol: boolean;
  isReported: boolean;
}

/**
 * Handles the parts of a server's stdout in which the scanner found no message. Ordinary noise, such as log
 * lines, is logged. A broken message is reported so that its request fails, and is not logged, because it may
 * contain a tool's result.
 */
export class NonMessageOutput {
  readonly #maxBytes: number;
  readonly #handlers: NonMessageHandlers;
  #fragment: MessageFragment | undefined;
  #isMidLine = false;
  #isWaiting = false;

  constructor(maxBytes: number, handlers: NonMessageHandlers) {
    this.#maxBytes = maxBytes;
    this.#handlers = handlers;
  }

  get isIdle(): boolean {
    return !this.#fragment;
  }

  /** Whether a broken message is incomplete, and the rest of it is still awaited. */
  get isWaiting(): boolean {
    return this.#isWaiting && !this.isIdle;
  }

  add(skipped: SkippedBytes): void {
    this.#isMidLine = skipped.bytes.at(-1) !== 0x0a;
    this.#isWaiting = true;
    const head = skipped.bytes.toString("latin1", 0, MAX_SEARCHED_BYTES);
    const found = head.search(MESSAGE_START);
    // A message start at the very beginning is a new message. The continuation of an earlier one would be
    // indented, or start in the middle of a value.
    if (found === 0) this.end();
    const start = this.#fragment ? 0 : found;
    if (start !== 0) this.#log(start < 0 ? skipped.bytes : skipped.bytes.subarray(0, start));
    if (start < 0) return;
    const hasSingleQuotes = /^\{\s*'/.test(head.slice(start, start + 80));
    this.#fragment ??= {
      outline: new MessageOutline({ readsMembers: true }),
      size: 0,
      hasSingleQuotes,
      isQuoted: hasSingleQuotes || head.slice(0, start).trim() !== "",
      isBroken: skipped.isBroken,
      isOversize: skipped.isOversize,
      isProtocol: RESULT_START.test(head.slice(start)),
      isReported: false,
    };
    this.#extend(this.#fragment, skipped.bytes.subarray(start));
  }

  /**
   * Reports the incomplete message now, so that its request fails. If its line has not ended, the rest of the
   * line is still kept out of the log.
   */
  stopWaiting(): void {
    this.#isWaiting = false;
    if (!this.#isMidLine) this.end();
    else if (this.#fragment) this.#report(this.#fragment);
  }

  /** Finishes the current fragment, as no more of it will come. */
  end(): void {
    const fragment = this.#fragment;
    this.#fragment = undefined;
    if (!fragment) return;
    this.#report(fragment);
    if (fragment.isQuoted || !fragment.isReported)
      this.#handlers.onNoise(`[${fragment.size} bytes that look like a message are left out]`);
  }

  #extend(fragment: MessageFragment, bytes: Buffer): void {
    const { outline } = fragment;
    outline.add(
      fragment.hasSingleQuotes ? Buffer.from(bytes.toString("latin1").replaceAll("'", '"'), "latin1") : bytes,
    );
    fragment.size += bytes.length;
    fragment.isProtocol ||= bytes.includes(JSONRPC);
    if (!outline.isOpen) this.end();
    else if (outline.id !== undefined && outline.kind) this.#report(fragment);
  }

  /**
   * Reports a fragment as an unreadable message, once, if it is broken and was probably meant as a message.
   */
  #report(fragment: MessageFragment): void {
    const { outline, isQuoted, isBroken, isOversize, isProtocol, isReported } = fragment;
    const { id } = outline;
    // An MCP message that broke off after its id is assumed to be a response.
    const kind = outline.kind ?? (isProtocol && id !== undefined ? "response" : undefined);
    // A possible quote counts only if it is an MCP response. Other JSON counts only if it has an id.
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
