// `toolpipe check --show`: previews what a model would get of a result, with and without the proxy.
import type { Tool, ToolCall, ToolResult } from "@toolpipe/core";
import { CALL_TOOL, concealIn, toStages } from "@toolpipe/core/internal";
import { isRecord, omit } from "@toolpipe/core/kit";
import { shownOn } from "@toolpipe/hosts";
import { messageOf, printable } from "@toolpipe/proxy/kit";
import type { ProxyCommandSettings } from "../proxy/settings.js";
import { stagesFor } from "../proxy/stages.js";
import type { DisplayPart } from "../view/page/data.js";
import { partOfBlock, partsOfResult } from "../view/parts.js";
import type { CheckedHosts } from "./checked-hosts.js";
import { markOn } from "./proxy-mark.js";

/** One titled preview. Each piece is a text that the model reads, or only a label for an image or a file. */
export interface ModelPreview {
  title: string;
  pieces: { label: string; text?: string }[];
}

export interface ModelPreviewer {
  show(
    call: ToolCall,
    result: ToolResult,
    tool: Tool,
    facts: { tools: Tool[]; protocolVersion: string; isRejected: boolean },
  ): Promise<ModelPreview[]>;
  /** Returns a value without the secrets that the config's `redact` finds. */
  conceal<T>(value: T): T;
}

/**
 * Builds the stages that the proxy would have. `show` passes a result that was already received through them,
 * so the tool runs only once.
 */
export async function createPreviewer(
  settings: ProxyCommandSettings,
  { host, profile, clientName }: CheckedHosts,
): Promise<ModelPreviewer> {
  // If no real host is named, the proxy is previewed with `--host generic`, unless its default stages are
  // off.
  const isGeneric = !profile && (host === "generic" || !settings.use.includes("none"));
  const { make } = await stagesFor({
    ...settings,
    host: isGeneric ? "generic" : settings.host,
    // A check leaves nothing in the proxy's store, log or recording.
    store: { memory: true },
    verbose: false,
    log: undefined,
    record: undefined,
  });
  const pipe = make();
  const conceal = <T>(value: T): T => concealIn(toStages(pipe, "the proxy"), value);
  const partsOf = (result: ToolResult, tool: Tool): DisplayPart[] =>
    profile && isRecord(result) ? shownOn(profile, result, tool).map(partOfBlock) : partsOfResult(result);
  const piecesOf = (parts: DisplayPart[]): ModelPreview["pieces"] =>
    parts.map(({ kind, label, body }) =>
      kind === "text" || kind === "json" ? { label, text: body } : { label },
    );

  return {
    conceal,
    async show(call, result, tool, { isRejected, ...listing }) {
      const who = profile ? `The model gets, on ${profile.title}` : "The host gets";
      const title = isRejected ? `${who}, if it doesn't reject the result as the SDKs do` : who;
      // Secrets are removed twice, because the text of an embedded file is visible only after it is decoded.
      const asItIs = { title, pieces: conceal(piecesOf(partsOf(conceal(result), tool))) };
      // A result from a toolpipe proxy with its default stages has been adapted already.
      const mark = markOn(tool);
      if (mark && mark !== "none") return [asItIs];
      const made = settings.metaTools ? { name: CALL_TOOL, arguments: { ...call } } : call;
      const clientInfo = clientName === undefined ? undefined : { name: clientName, version: "0" };
      // `outputSchema` is left out for the adapted result, since the proxy lists a schema only where its
      // results fit it.
      const pieces = await pipe
        .run(made, () => result, { ...listing, clientInfo })
        .then(
          (adapted) => piecesOf(partsOf(adapted as ToolResult, omit(tool, "outputSchema"))),
          (error: unknown) => [{ label: "an error", text: messageOf(error) }],
        );
      const isSame = !isRejected && JSON.stringify(pieces) === JSON.stringify(asItIs.pieces);
      const proxy = `toolpipe proxy${isGeneric ? " --host generic" : ""}`;
      return isSame
        ? [{ title: `${title}, with or without ${proxy}`, pieces }]
        : [asItIs, { title: `With ${proxy}`, pieces }];
    },
  };
}

export function linesOfPreview({ title, pieces }: ModelPreview): string[] {
  const withTabsKept = (line: string): string => line.replace(/[^\t]+/g, (part) => printable(part, Infinity));
  const linesOf = (text: string): string[] =>
    text.split(/\r?\n/).map((line) => `    │ ${withTabsKept(line)}`);
  return [
    `  ${printable(title)}:${pieces.length === 0 ? " nothing" : ""}`,
    ...pieces.flatMap(({ label, text }) => [
      `    ${printable(label)}`,
      ...(text === undefined ? [] : linesOf(text)),
    ]),
  ];
}
