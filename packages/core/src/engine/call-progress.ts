import type { Fields } from "../protocol/jsonrpc.js";

/** The tool's latest progress notification: its time by `performance.now()`, and its total if it had one. */
export interface ToolProgress {
  at: number;
  total?: number;
}

/**
 * Keeps the progress values of one call increasing, as the protocol requires:
 * https://modelcontextprotocol.io/specification/2025-11-25/basic/utilities/progress
 * A stage and the tool count independently. So once a stage has reported, a value that is too low is raised
 * just enough.
 */
export class CallProgress {
  latestFromTool: ToolProgress | undefined;
  /** Whether a stage has reported progress for this call. */
  hasStageReported = false;
  #highest = -Infinity;

  recordFromTool({ total }: Fields = {}): void {
    this.latestFromTool = {
      at: performance.now(),
      total: Number.isFinite(total) ? (total as number) : undefined,
    };
  }

  /**
   * Returns the notification to send. If its progress has to be raised, a total that is then too low is
   * dropped.
   */
  increasing<Message extends { params?: Fields }>(message: Message): Message {
    const { progress, total, ...rest } = message.params ?? {};
    if (typeof progress !== "number") return message;
    if (progress > this.#highest || !this.hasStageReported) {
      this.#highest = Math.max(this.#highest, progress);
      return message;
    }
    this.#highest += Math.max(Math.abs(this.#highest) * 1e-9, 1e-6);
    const isWithinTotal = typeof total === "number" && total >= this.#highest;
    return { ...message, params: { ...rest, progress: this.#highest, ...(isWithinTotal && { total }) } };
  }
}
