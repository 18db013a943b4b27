import type { MiddlewareDescription, Store } from "@toolpipe/core";
import { atLeast, checkOptions, rules, storeRule } from "@toolpipe/core/kit";

/** An embedded blob. */
export interface FileInResult {
  /** Its base64. */
  data: string;
  /** Its label, which may be wrong. */
  mimeType?: string;
  uri?: string;
}

export interface DocumentTextOptions {
  /** Keeps each file that is read, behind a link. Without one, the file stays in the result beside its text. */
  store?: Store;
  /** Whether to read a file. By default all are read; say `false` for one that the reader takes as it is. */
  reads?(file: FileInResult): boolean;
  /** `false` for a reader that can't take a `resource_link`. */
  links?: boolean;
  /** How long the files of one result may take. 10,000. */
  timeoutMs?: number;
  /** The most bytes of a file, and of the XML that an Office file unpacks to. 64 MiB. */
  maxBytes?: number;
}

const defaults = { links: true, timeoutMs: 10_000, maxBytes: 2 ** 26 } satisfies DocumentTextOptions;

export type Settings = DocumentTextOptions & Required<Pick<DocumentTextOptions, keyof typeof defaults>>;

const optionRules = {
  store: storeRule,
  reads: rules.function,
  links: rules.boolean,
  timeoutMs: atLeast(1),
  maxBytes: rules.limit,
};

export const description: MiddlewareDescription = { name: "documents", options: optionRules };

export function readOptions(options: DocumentTextOptions): Settings {
  return { ...defaults, ...checkOptions("documentText", options, optionRules) };
}
