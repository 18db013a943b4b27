import { type Middleware, RpcError, type Store } from "@toolpipe/core";
import { serveOffloaded } from "@toolpipe/core/kit";

// What was too large for one message as a result is too large as a resource, so it can be read in parts.

const PART_BYTES = 6 * 2 ** 20;
const PART_LENGTH = (PART_BYTES / 3) * 4;
const INVALID_PARAMS = -32602;

/** Says how to read a stored entry of this size; `undefined` if one message holds it. */
export function partsAdvice(uri: string, size: number): string | undefined {
  if (size <= PART_BYTES) return undefined;
  const last = Math.ceil(size / PART_BYTES);
  return `[Reading that resource whole may close the connection. Read ${uri}?part=1 to ?part=${last}, and join their bytes.]`;
}

/** Serves a store's links, whole or with `?part=N`. */
export function serveInParts(store: Store): NonNullable<Middleware["readResource"]> {
  const serve = serveOffloaded(store);
  return async (params, next, context) => {
    const [, uri, part] = /^(toolpipe:\/\/store\/[^?]+)\?part=([1-9]\d*)$/.exec(params.uri) ?? [];
    if (!uri) return serve(params, next, context);
    const whole = await serve({ ...params, uri }, next, context);
    const [entry] = Array.isArray(whole.contents) ? whole.contents : [];
    if (typeof entry?.blob !== "string") return whole;
    const blob = entry.blob.slice((Number(part) - 1) * PART_LENGTH, Number(part) * PART_LENGTH);
    if (!blob) throw new RpcError(INVALID_PARAMS, `The resource has no part ${part}`, { uri: params.uri });
    return { contents: [{ uri: params.uri, mimeType: "application/octet-stream", blob }] };
  };
}
