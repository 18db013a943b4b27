import type { Tool } from "../contract/mcp.js";
import { Catalog } from "../engine/catalog.js";
import { diff } from "../engine/changes.js";
import { RequestState } from "../engine/request-state.js";
import { Stage } from "../engine/stage.js";
import { copyJson } from "../json/values.js";
import { RpcError } from "../protocol/rpc-error.js";

/** Stands outside the stages under test, so that one which stores without saying so throws. */
const REDACTOR = new Stage({ name: "redact", conceal: (value) => value }, []);

/** Runs samples through the stages under test, and keeps what they do wrong. */
export class Trial {
  readonly faults = new Set<string>();
  readonly #stages: readonly Stage[];

  constructor(stages: readonly Stage[]) {
    this.#stages = stages;
  }

  /**
   * Gives `work` a copy of the inputs, to see whether a stage mutates them. It gives `undefined` if a stage has
   * thrown, which is a fault unless it has refused the request with an `RpcError`.
   */
  async run<Inputs extends { tools: Tool[] }, Output>(
    sample: unknown,
    given: Inputs,
    work: (state: RequestState, inputs: Inputs) => Output | Promise<Output>,
  ): Promise<{ output: Output } | undefined> {
    const inputs = copyJson(given);
    let hasThrown = false;
    const onError = (error: unknown): void => {
      hasThrown = true;
      this.faults.add(`it throws on ${brief(sample)}: ${error}`);
    };
    const stages = [REDACTOR, ...this.#stages].map(
      ({ middleware, listeners }) => new Stage(middleware, [...listeners, { onError }]),
    );
    const definitions = new Catalog(stages).definitions({}, async () => ({ tools: inputs.tools }));
    try {
      const output = await work(new RequestState(stages, {}, definitions), inputs);
      return hasThrown ? undefined : { output };
    } catch (error) {
      if (!(error instanceof RpcError)) onError(error);
      return undefined;
    } finally {
      for (const { path } of diff(given, inputs)) this.faults.add(`it mutates ${path}`);
    }
  }

  note(...faults: (string | false | undefined)[]): void {
    for (const fault of faults) if (fault) this.faults.add(fault);
  }
}

function brief(value: unknown): string {
  const json = JSON.stringify(value);
  return json.length > 120 ? `${json.slice(0, 120)}…` : json;
}
