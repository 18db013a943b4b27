import * as annotationPreserver from "@toolpipe/annotation-preserver";
import * as budget from "@toolpipe/budget";
import { type Middleware, type Pipeline, pipeline, type Store } from "@toolpipe/core";
import type { MiddlewareDescription } from "@toolpipe/core/kit";
import * as documents from "@toolpipe/documents";
import * as envelope from "@toolpipe/envelope";
import * as mediaGate from "@toolpipe/media-gate";
import * as metaForwarder from "@toolpipe/meta-forwarder";
import { logToStderr } from "@toolpipe/proxy/kit";
import * as redact from "@toolpipe/redact";
import * as repair from "@toolpipe/repair";
import * as resilience from "@toolpipe/resilience";
import * as structuredMerger from "@toolpipe/structured-merger";
import * as telemetry from "@toolpipe/telemetry";
import * as toolFilter from "@toolpipe/tool-filter";
import { didYouMean } from "../nearest.js";
import { UsageError } from "../usage-error.js";
import { loadResize } from "./resize.js";

type Options = Record<string, unknown>;

interface Usable extends MiddlewareDescription {
  make(options: Options): Middleware | Pipeline;
  /** For a middleware that would do nothing with no options: what it gets beneath those that are given. */
  defaultsFor?(given: Options): Options | false;
  /** For one that is right in one place only, wherever it is named. */
  place?: "outermost" | "innermost";
}

/** A middleware that has been named. */
export interface Chosen extends Pick<Usable, "place"> {
  /** Gives it for one connection. */
  make(store: Store): Middleware | Pipeline;
}

/** Hosts that are built on the SDKs give up after a minute, and their model should hear of it first. */
const TIMEOUT = { ms: 50_000 };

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
  { ...redact.description, make: redact.redact, place: "innermost" },
  {
    ...toolFilter.description,
    make: toolFilter.toolFilter,
    defaultsFor: (given) => Object.keys(given).length === 0 && { readOnly: true },
  },
  { ...resilience.timeoutDescription, make: (options) => resilience.timeout({ ...TIMEOUT, ...options }) },
  {
    name: "resilience",
    options: {},
    make: () => pipeline([resilience.retry(), resilience.timeout(TIMEOUT)]),
  },
  { ...resilience.retryDescription, make: resilience.retry },
  {
    ...resilience.rateLimitDescription,
    make: resilience.rateLimit,
    defaultsFor: () => ({ calls: 60, perMs: 60_000 }),
  },
  { ...telemetry.telemetryDescription, make: telemetryWithWarning, place: "outermost" },
  {
    ...telemetry.callLogDescription,
    make: (options) => telemetry.callLog((record) => logToStderr(JSON.stringify(record)), options),
    place: "outermost",
  },
];

/** It looks for an SDK at the first call, by when one that starts slowly is there too. */
function telemetryWithWarning(options: Options): Pipeline {
  let hasLooked = false;
  const warning: Middleware = {
    name: "telemetry",
    callTool(call, next) {
      if (!hasLooked && !telemetry.hasTelemetrySdk())
        logToStderr(
          "telemetry records nothing, as no OpenTelemetry SDK is registered; start one in a config module, or with NODE_OPTIONS=--import=FILE",
        );
      hasLooked = true;
      return next(call);
    },
  };
  return pipeline([warning, telemetry.telemetry(options)]);
}

/** Finds a named middleware. The proxy supplies the store and the resizer. */
export async function choose([name, options]: [string, object]): Promise<Chosen> {
  const usable = USABLE.find((each) => each.name === name);
  if (!usable) {
    const names = ["none", ...USABLE.map((each) => each.name)];
    throw new UsageError(`--use: there is no middleware "${name}"; ${didYouMean(name, names)}`);
  }
  const { resize: resizes, ...given } = options as Options;
  const resize = resizes ? await loadResize() : undefined;
  const make = (store?: Store): Middleware | Pipeline =>
    usable.make({ ...usable.defaultsFor?.(given), ...given, store, resize });
  if (usable.options.store) return { make };
  // One with no store serves all sessions, so that a rate limit counts a user's calls in all of them.
  let shared: Middleware | Pipeline | undefined;
  return { place: usable.place, make: () => (shared ??= make()) };
}
