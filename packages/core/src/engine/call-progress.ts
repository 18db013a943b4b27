import type { Fields } from "../protocol/jsonrpc.js";

/** The tool's latest report of progress: when it came, by `performance.now()`, and its total if it had one. */
export interface ToolProgress {
  at: number;
  total?: number;
}

/**
 * The progress of one call. It has to go up with each message: https://modelcontextprotocol.io/specification/2025-11-25/basic/utilities/progress
 * A stage and the tool count each for itself, so once both may report, a figure that is too low is raised just enough.
 */
export class CallProgress {
  ofTool: ToolProgress | undefined;
  /** Whether a stage has reported progress for this call. */
  isShared = false;
  #highest = -Infinity;

  noteTool({ total }: Fields = {}): void {
    this.ofTool = { at: performance.now(), total: Number.isFinite(total) ? (total as number) : undefined };
  }

  /** A notification of progress as the caller is to get it. */
  increasing<Message extends { params?: Fields }>(message: Message): Message {
    const { progress, total, ...rest } = message.params ?? {};
    if (typeof progress !== "number") return message;
    if (progress > this.#highest || !this.isShared) {
      this.#highest = Math.max(this.#highest, progress);
      return message;
    }
    this.#highest += Math.max(Math.abs(this.#highest) * 1e-9, 1e-6);
    const isWithinTotal = typeof total === "number" && total >= this.#highest;
    return { ...message, params: { ...rest, progress: this.#highest, ...(isWithinTotal && { total }) } };
  }
}
