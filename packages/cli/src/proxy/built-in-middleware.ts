import { type Middleware, type MiddlewareDescription, type Pipeline, pipeline } from "@toolpipe/core";
import { logToStderr } from "@toolpipe/proxy/kit";

type MiddlewareOptionValues = Record<string, unknown>;

/** A built-in middleware or a plugin: the rules for its options, and the function that creates it. */
export interface NamedMiddlewareFactory extends Pick<MiddlewareDescription, "options"> {
  make(options: MiddlewareOptionValues): Middleware | Pipeline;
  /**
   * Returns default options, which the `given` ones override. It is for a middleware that would do nothing
   * without any.
   */
  defaultsFor?(given: MiddlewareOptionValues): MiddlewareOptionValues | false;
}

/**
 * Hosts that are built on the SDKs give up after a minute. This is shorter, so that the model gets the
 * timeout's error.
 */
const TIMEOUT = { ms: 50_000 };

const resilience = () => import("@toolpipe/resilience");

/**
 * The built-in middleware, by the names that `--use`, a config and the settings take. Each is imported only
 * when it is named.
 */
export const BUILT_IN_MIDDLEWARE: Record<string, () => Promise<NamedMiddlewareFactory>> = {
  async "annotation-preserver"() {
    const { description, annotationPreserver } = await import("@toolpipe/annotation-preserver");
    return { ...description, make: annotationPreserver };
  },
  async budget() {
    const { description, budget } = await import("@toolpipe/budget");
    return {
      ...description,
      make: budget,
      defaultsFor: ({ maxBytes, maxMessageBytes }) =>
        (maxBytes ?? maxMessageBytes) === undefined && { maxTokens: 25_000 },
    };
  },
  async documents() {
    const { description, documentText } = await import("@toolpipe/documents");
    return { ...description, make: documentText };
  },
  async envelope() {
    const { description, unwrapEnvelope } = await import("@toolpipe/envelope");
    return { ...description, make: unwrapEnvelope };
  },
  async "media-gate"() {
    const { description, mediaGate } = await import("@toolpipe/media-gate");
    return {
      ...description,
      make: mediaGate,
      defaultsFor: (given) => Object.keys(given).length === 0 && { maxBytes: 1_000_000 },
    };
  },
  async "meta-forwarder"() {
    const { description, metaForwarder } = await import("@toolpipe/meta-forwarder");
    return { ...description, make: metaForwarder };
  },
  async references() {
    const { description, references } = await import("@toolpipe/references");
    return {
      ...description,
      make: (options) => references(options as unknown as Parameters<typeof references>[0]),
    };
  },
  async repair() {
    const { description, repair } = await import("@toolpipe/repair");
    return { ...description, make: repair };
  },
  async "structured-merger"() {
    const { description, structuredMerger } = await import("@toolpipe/structured-merger");
    return { ...description, make: structuredMerger };
  },
  async redact() {
    const { description, redact } = await import("@toolpipe/redact");
    return { ...description, make: redact };
  },
  async "tool-filter"() {
    const { description, toolFilter } = await import("@toolpipe/tool-filter");
    return {
      ...description,
      make: toolFilter,
      defaultsFor: (given) => Object.keys(given).length === 0 && { readOnly: true },
    };
  },
  async timeout() {
    const { timeoutDescription, timeout } = await resilience();
    return { ...timeoutDescription, make: (options) => timeout({ ...TIMEOUT, ...options }) };
  },
  async resilience() {
    const { retry, timeout } = await resilience();
    return { options: {}, make: () => pipeline([retry(), timeout(TIMEOUT)]) };
  },
  async "keep-alive"() {
    const { keepAliveDescription, keepAlive } = await resilience();
    return { ...keepAliveDescription, make: keepAlive };
  },
  async retry() {
    const { retryDescription, retry } = await resilience();
    return { ...retryDescription, make: retry };
  },
  async "rate-limit"() {
    const { rateLimitDescription, rateLimit } = await resilience();
    return { ...rateLimitDescription, make: rateLimit, defaultsFor: () => ({ calls: 60, perMs: 60_000 }) };
  },
  async telemetry() {
    const loaded = await import("@toolpipe/telemetry");
    return {
      ...loaded.telemetryDescription,
      make: (options) =>
        pipeline([warnWithoutSdk(loaded.hasTelemetrySdk), loaded.telemetry(options)], { phase: "observe" }),
    };
  },
  async "call-log"() {
    const { callLogDescription, callLog } = await import("@toolpipe/telemetry/call-log");
    return {
      ...callLogDescription,
      make: (options) => callLog((record) => logToStderr(JSON.stringify(record)), options),
    };
  },
};

/**
 * Every name that `use` takes, apart from plugins. `none` removes the default stages, and `hosts` names those
 * stages.
 */
export const MIDDLEWARE_NAMES = ["none", "hosts", ...Object.keys(BUILT_IN_MIDDLEWARE)];

/**
 * Warns once if no OpenTelemetry SDK is registered. It checks at the first call, to allow for an SDK that
 * starts slowly.
 */
function warnWithoutSdk(hasSdk: () => boolean): Middleware {
  let hasLooked = false;
  return {
    name: "telemetry",
    callTool(call, next) {
      if (!hasLooked && !hasSdk())
        logToStderr(
          "telemetry records nothing, as no OpenTelemetry SDK is registered; start one in a config module, or with NODE_OPTIONS=--import=FILE",
        );
      hasLooked = true;
      return next(call);
    },
  };
}
