import type { Message } from "@toolpipe/core/jsonrpc";
import { type Log, printable } from "../log.js";
import { WIRE_FAULTS, type WireFault } from "../wire/faults.js";

/**
 * Reports one server's protocol violations to the log and to the `onWireFault` option. A fault that is fixed
 * with no loss is logged only the first time. Invalid UTF-8 loses data, and is logged every time.
 */
export class FaultReport {
  readonly #log: Log;
  readonly #onFault: (fault: WireFault) => void;
  readonly #logged = new Set<WireFault>();

  constructor(log: Log, onFault: (fault: WireFault) => void) {
    this.#log = log;
    this.#onFault = onFault;
  }

  add(fault: WireFault): void {
    if (fault === "encoding") this.#log(WIRE_FAULTS[fault]);
    else if (!this.#logged.has(fault)) this.#log(`${WIRE_FAULTS[fault]}; toolpipe fixes such messages`);
    this.#logged.add(fault);
    this.#onFault(fault);
  }

  /**
   * Reports a response that matches no request. An error's message is logged, but a result is not, since it
   * may contain the user's data.
   */
  addStrayReply({ id = null, error }: Message): void {
    const said = error ? `the error ${error.code}: ${printable(error.message)}` : "a result";
    this.#log(`${WIRE_FAULTS["stray-reply"]} (id ${printable(id, 40)}), with ${said}`);
    this.#onFault("stray-reply");
  }
}
