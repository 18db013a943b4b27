import type { MiddlewareDescription, Store } from "@toolpipe/core";
import { atLeast, checkOptions, rules, storeRule } from "@toolpipe/core/kit";

/** A file that is embedded in a tool result as a blob. */
export interface FileInResult {
  /** The file's content, in base64. */
  data: string;
  /** The MIME type that the server declared, which may be wrong. */
  mimeType?: string;
  uri?: string;
}

export interface DocumentTextOptions {
  /**
   * Saves each file that is read, which is then replaced by a note and a link. Default: none, and the file
   * stays in the result beside its text.
   */
  store?: Store;
  /**
   * Decides whether to extract a file's text. Return `false` for a file that the host can take as it is.
   * Default: all files are read.
   */
  reads?(file: FileInResult): boolean;
  /**
   * Whether to add a `resource_link` block for a stored file. Set it to `false` for a host that can't take
   * one; the note has the URI either way. Default: `true`.
   */
  links?: boolean;
  /**
   * The time limit for reading all the files of one result, in milliseconds. Waiting for a worker thread
   * doesn't count. A PDF that is too long for the limit gives its first pages. Default: 10,000.
   */
  timeoutMs?: number;
  /** The largest size of a file, and of the XML that an Office file unpacks to, in bytes. Default: 64 MiB. */
  maxBytes?: number;
}

const defaults = { links: true, timeoutMs: 10_000, maxBytes: 2 ** 26 } satisfies DocumentTextOptions;

export type DocumentTextSettings = DocumentTextOptions &
  Required<Pick<DocumentTextOptions, keyof typeof defaults>>;

const optionRules = {
  store: storeRule,
  reads: rules.function,
  links: rules.boolean,
  timeoutMs: atLeast(1),
  maxBytes: rules.limit,
};

/** The middleware's name and option rules, which the `toolpipe` command uses for `--use` and config files. */
export const description: MiddlewareDescription = { name: "documents", options: optionRules };

export function readOptions(options: DocumentTextOptions): DocumentTextSettings {
  return { ...defaults, ...checkOptions("documentText", options, optionRules) };
}
