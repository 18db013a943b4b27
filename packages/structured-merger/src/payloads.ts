import type { ContentBlock } from "@toolpipe/core";
import {
  buriedPayload,
  isBase64,
  mapStrings,
  type Payload,
  payloadOf,
  placeholderText,
  replacePayload,
} from "@toolpipe/core/kit";

/**
 * Structured content with a placeholder for each payload in it, since base64 must not reach text. `buried` has
 * those that no block carries, and `advice` tells the reader where to find them.
 */
export function withoutPayloads(
  structured: unknown,
  content: ContentBlock[],
  advice: string,
): { value: unknown; buried: Payload[] } {
  const inBlocks = content.map(payloadOf);
  const buried = new Map<string, Payload>();

  const value = mapStrings(structured, (text, parent, key) => {
    let rest = text;
    for (const carried of inBlocks) {
      if (!carried || carried.data.length > rest.length) continue;
      rest = replacePayload(rest, carried.data, describe(carried, "sent as a block of its own"));
    }
    const payload = rest === text ? buriedPayload(text, parent, key) : undefined;
    if (payload) buried.set(payload.data, payload);
    return payload ? describe(payload, advice) : replaceDataUrls(rest);
  });

  /** Markdown and HTML hold images in the middle of their text. */
  function replaceDataUrls(text: string): string {
    if (!text.includes(";base64,")) return text;
    return text.replace(/data:[\w.+/=;-]{0,200};base64,[A-Za-z0-9+/]+=*/g, (url) => {
      const payload = buriedPayload(url);
      if (payload) buried.set(payload.data, payload);
      return payload ? describe(payload, advice) : url;
    });
  }

  return { value, buried: [...buried.values()] };
}

export function toBlock(
  { type, data, mimeType = "application/octet-stream" }: Payload,
  index: number,
): ContentBlock {
  const base64 = data.replaceAll("-", "+").replaceAll("_", "/");
  const resource = { uri: `toolpipe://structured-content/${index}`, mimeType };
  // One block that isn't base64 would make the SDKs reject the whole result.
  if (!isBase64(base64)) return { type: "resource", resource: { uri: resource.uri, text: data } };
  return type === "resource"
    ? { type, resource: { ...resource, blob: base64 } }
    : { type, data: base64, mimeType };
}

function describe({ type, mimeType, data }: Payload, advice: string): string {
  return placeholderText({ type, mimeType, size: data.length }, advice);
}
