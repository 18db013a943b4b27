import * as annotationPreserver from "@toolpipe/annotation-preserver";
import * as budget from "@toolpipe/budget";
import type { Middleware, Store } from "@toolpipe/core";
import type { MiddlewareDescription } from "@toolpipe/core/kit";
import * as documents from "@toolpipe/documents";
import * as envelope from "@toolpipe/envelope";
import * as mediaGate from "@toolpipe/media-gate";
import * as metaForwarder from "@toolpipe/meta-forwarder";
import * as repair from "@toolpipe/repair";
import * as structuredMerger from "@toolpipe/structured-merger";
import { didYouMean } from "../nearest.js";
import { UsageError } from "../usage-error.js";
import { loadResize } from "./resize.js";

type Options = Record<string, unknown>;

interface Usable extends MiddlewareDescription {
  make(options: Options): Middleware;
  /** For a middleware that would do nothing with no options: what it gets beneath those that are given. */
  defaultsFor?(given: Options): Options | false;
}

/** The middleware that `--use` and a config file can name. */
export const USABLE: Usable[] = [
  { ...annotationPreserver.description, make: annotationPreserver.annotationPreserver },
  {
    ...budget.description,
    make: budget.budget,
    defaultsFor: ({ maxBytes, maxMessageBytes }) =>
      (maxBytes ?? maxMessageBytes) === undefined && { maxTokens: 25_000 },
  },
  { ...documents.description, make: documents.documentText },
  { ...envelope.description, make: envelope.unwrapEnvelope },
  {
    ...mediaGate.description,
    make: mediaGate.mediaGate,
    defaultsFor: (given) => Object.keys(given).length === 0 && { maxBytes: 1_000_000 },
  },
  { ...metaForwarder.description, make: metaForwarder.metaForwarder },
  { ...repair.description, make: repair.repair },
  { ...structuredMerger.description, make: structuredMerger.structuredMerger },
];

/** Gives the function that makes a named middleware for one connection. The proxy supplies the store and the resizer. */
export async function makerFor([name, options]: [string, object]): Promise<(store: Store) => Middleware> {
  const usable = USABLE.find((each) => each.name === name);
  if (!usable) {
    const names = ["none", ...USABLE.map((each) => each.name)];
    throw new UsageError(`--use: there is no middleware "${name}"; ${didYouMean(name, names)}`);
  }
  const { resize: resizes, ...given } = options as Options;
  const resize = resizes ? await loadResize() : undefined;
  return (store) =>
    usable.make({ ...usable.defaultsFor?.(given), ...given, ...(usable.options.store && { store }), resize });
}
