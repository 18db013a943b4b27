import type { ToolResult } from "@toolpipe/core";
import { addedText, errorResult } from "@toolpipe/core/kit";
import { type HostProfile, hostOf } from "@toolpipe/hosts";
import { logToStderr, printable } from "@toolpipe/proxy/kit";
import { measureForms } from "./forms.js";
import { measureLimits } from "./limits.js";
import type { ProbeRounds, ProbeSample } from "./marks.js";

/** What the host's client has declared about itself. */
export interface ProbedClient {
  name?: string;
  rendersWidgets?: boolean;
}

/** The instructions for the model. A mark is a random word that it can report only if its host showed it. */
const INSTRUCTIONS = [
  "This measures what your host shows you of a tool's result. Each sample has marks in it.",
  "A mark is a word that starts with MARK and a hyphen, up to its last letter or digit, or a number that is drawn in an image.",
  "Report every mark that stands in a sample's result as you were given it, wherever it stands.",
  "Some samples are errors, and some will arrive cut or empty. That is what is being measured: don't call them again,",
  "don't open a file, link or resource to find more, and don't guess.",
].join(" ");

function* measure(): ProbeRounds<HostProfile | undefined> {
  const forms = yield* measureForms();
  return forms && { ...forms, ...(yield* measureLimits()) };
}

const textResult = (text: string): ToolResult => ({ content: [addedText(text)] });

/**
 * One run of `toolpipe probe`. It hands out numbered sample results, a round at a time, and takes the model's
 * reports of the marks that it saw in them. It ends with a profile of the host.
 */
export class ProbeRun {
  readonly #rounds = measure();
  readonly #samples: ProbeSample[] = [];
  /** The last instruction to the model, or the final outcome. */
  #latest = "";
  #isOver = false;

  start(): ToolResult {
    return textResult(`${INSTRUCTIONS}\n${this.#advance(new Set(), {})}`);
  }

  sample(step: number): ToolResult {
    const sample = this.#samples[step - 1];
    if (!sample) return errorResult(`There is no step ${step}. ${this.#latest}`);
    sample.wasSent = true;
    return sample.result;
  }

  report(marks: string[], client: ProbedClient): ToolResult {
    const reported = new Set(marks.map((mark) => mark.replaceAll(/\s/g, "").toUpperCase()).filter(Boolean));
    const sent = this.#samples.flatMap((sample) => (sample.wasSent ? sample.marks : []));
    const unsent = [...reported].filter((mark) => !sent.includes(mark));
    if (unsent.length > 0) {
      return errorResult(
        `These marks were never sent: ${printable(unsent.join(", "))}. Nothing was noted. Look at the samples again, and report only what you see there.`,
      );
    }
    return textResult(this.#isOver ? this.#latest : this.#advance(reported, client));
  }

  #advance(reported: ReadonlySet<string>, client: ProbedClient): string {
    const next = this.#rounds.next(reported);
    if (next.done) {
      this.#isOver = true;
      this.#latest = next.value
        ? profileMessage(next.value, client)
        : "Nothing can be told, as not even the mark of step 1 was reported. Call start to begin again.";
      logToStderr(this.#latest);
    } else {
      const steps = next.value.map((sample) => this.#samples.push(sample));
      this.#latest = `Call sample with ${steps.length > 1 ? "each step of" : "step"} ${steps.join(", ")}. Then call report with the marks that you saw there.`;
    }
    return this.#latest;
  }
}

function profileMessage(traits: HostProfile, { name: client, rendersWidgets }: ProbedClient): string {
  const known = hostOf(client);
  const words = client?.toLowerCase().match(/[a-z\d]+/g);
  const name = known ?? words?.join("-") ?? "my-host";
  const clients = client && !known ? [client.replace(/[*?[\]\\]/g, "\\$&")] : undefined;
  return [
    `Done. Show the user this profile, to paste into the file that toolpipe proxy takes with --config${client ? "" : `, beside "host": "${name}"`}:`,
    JSON.stringify({ profiles: { [name]: { clients, ...traits, rendersWidgets } } }, undefined, 2),
  ].join("\n");
}
