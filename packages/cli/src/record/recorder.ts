import type { Middleware, Tool } from "@toolpipe/core";
import { filterMeta, RecentMap } from "@toolpipe/core/internal";
import { isRecord, stringifyExact, toolsOn } from "@toolpipe/core/kit";
import type { HostProfile } from "@toolpipe/hosts";
import {
  CONTENT_FIELDS,
  LINE_START,
  type LoggedCall,
  RECORDING_VERSION,
  type RecordedCall,
} from "./format.js";
import { type LineFileOptions, lineFile } from "./line-file.js";
import { shortenToFit } from "./shorten.js";

export interface Recorder {
  /** A stage that remembers the tools' definitions as the host receives them. */
  stage: Middleware;
  /** Writes one call. `traits` is what the config's `profiles` says of its host. */
  record(call: LoggedCall, traits: HostProfile | undefined): void;
}

const LARGE_FIELDS = [...CONTENT_FIELDS, "changes"] as const;

/**
 * Creates the writer for `--record`. A field that is too large is shortened or left out, and named in
 * `shortened`.
 */
export function recorder(file: string, options: Pick<LineFileOptions, "maxBytes" | "warn">): Recorder {
  const write = lineFile(file, { ...options, what: "recording", start: LINE_START });
  const definitions = new RecentMap<string, RecordedCall["definition"]>();
  return {
    stage: {
      name: "recorder",
      phase: "observe",
      async listTools(params, next) {
        const page = await next(params);
        for (const tool of toolsOn([page])) definitions.set(tool.name, whatHostsActOn(tool));
        return page;
      },
    },
    record(call, traits) {
      const line: RecordedCall = {
        recording: RECORDING_VERSION,
        ...call,
        traits,
        definition: definitions.get(call.tool),
      };
      for (const field of LARGE_FIELDS) {
        // A call has at most four large fields, so a quarter of the file's limit for each lets its line fit.
        const kept =
          call[field] === undefined ? undefined : shortenToFit(call[field], Math.floor(options.maxBytes / 4));
        if (kept !== call[field])
          Object.assign(line, { [field]: kept, shortened: [...(line.shortened ?? []), field] });
      }
      write(stringifyExact(line));
    },
  };
}

/**
 * Returns the parts of a definition that hosts act on: whether there is an `outputSchema` and its dialect,
 * and the tool's own size limits. None of these can be a secret.
 */
function whatHostsActOn({ outputSchema, _meta }: Tool): RecordedCall["definition"] {
  const limits = isRecord(_meta)
    ? filterMeta(_meta, (key) => key.startsWith("anthropic/") && typeof _meta[key] === "number")
    : {};
  const hasLimits = Object.keys(limits).length > 0;
  if (!outputSchema && !hasLimits) return undefined;
  const $schema = /^https?:\/\/json-schema\.org\/[\w/#-]+$/.exec(String(outputSchema?.$schema))?.[0];
  return { outputSchema: outputSchema && { $schema }, _meta: hasLimits ? limits : undefined };
}
