import type { ContentBlock, Context, Middleware, Store, ToolResult } from "@toolpipe/core";
import {
  addedText,
  blocksOf,
  hasBlockType,
  isText,
  Lifter,
  mapStrings,
  offload,
  payloadOf,
  placeholderText,
  stringifyExact,
} from "@toolpipe/core/kit";
import { type MediaGateOptions, mediaGate } from "@toolpipe/media-gate";
import { apply } from "./apply.js";
import { partsAdvice, serveInParts } from "./parts.js";
import { isWithin, sizeOf } from "./size.js";

/** SDK clients hang up at 10 MiB, and count the start of the next message toward that. */
const MAX_BYTES = 10 * 2 ** 20 - 128 * 1024;
/** What the merger outside this stage may append to a result with no text. */
const MERGED_BYTES = 2 * 2 ** 20;
/** What the link and the note for one offloaded payload may take. */
const LINK_BYTES = 512;
const LONG_TEXT = 64 * 1024;
const HEAD = 16 * 1024;
const TOO_LARGE = "too large for one message";

/** Offloads whatever would push a message past the size at which SDK clients hang up, and no more than that. */
export function messageLimit(store: Store): Middleware {
  /** Stores a text. Says where it is, and gives the link if the peer knows links. */
  async function keep(text: string, mimeType: string, context: Context): Promise<[string, ContentBlock[]]> {
    const data = new TextEncoder().encode(text);
    const kept = await offload(store, { data, mimeType }, context);
    if ("failure" in kept) return [`${TOO_LARGE}; it could not be kept, as ${kept.failure}`, []];
    const { uri } = kept;
    const link: ContentBlock = { type: "resource_link", uri, name: "original", mimeType, size: data.length };
    const links = hasBlockType(context.protocolVersion, "resource_link") ? [link] : [];
    return [`${TOO_LARGE}; the whole is the resource ${uri}`, [...links, ...advice(uri, data.length)]];
  }

  /** Cuts the longest strings to their start, string for string, so that a listed schema still holds. */
  async function cutTexts(result: ToolResult, excess: number, context: Context): Promise<ToolResult> {
    const payloads = new Set(result.content.map((block) => payloadOf(block)?.data));
    const copies = new Map<string, number>();
    mapStrings(result, (text) => {
      if (text.length > LONG_TEXT && !payloads.has(text)) copies.set(text, (copies.get(text) ?? 0) + 1);
      return text;
    });
    const heads = new Map<string, string>();
    const added: ContentBlock[] = [];
    let left = excess;
    for (const [text, count] of [...copies].sort(([a], [b]) => b.length - a.length)) {
      if (left <= 0) break;
      const [whereabouts, blocks] = await keep(text, "text/plain", context);
      const size = sizeOf(text);
      const head = headOf(text) + placeholderText({ type: "text", size }, whereabouts);
      heads.set(text, head);
      added.push(...blocks);
      left -= (size - sizeOf(head)) * count - LINK_BYTES;
    }
    const cut = mapStrings(result, (text) => heads.get(text) ?? text) as ToolResult;
    return { ...cut, content: [...cut.content, ...added] };
  }

  /** A payload may have copies, so the room for media is found by trying, with no store. */
  async function gateMedia(result: ToolResult, room: number, context: Context): Promise<ToolResult> {
    const forMedia = room - LINK_BYTES * result.content.filter(payloadOf).length;
    let maxTotalBytes = Math.max(forMedia - sizeOf(await gate({ mode: "summary" }, result, context)), 0);
    while (maxTotalBytes > LONG_TEXT && !isWithin(await gate({ maxTotalBytes }, result, context), forMedia)) {
      maxTotalBytes = Math.floor(maxTotalBytes * 0.75);
    }
    const gated = await gate({ maxTotalBytes, store }, result, context);
    const content = gated.content.flatMap((block) =>
      block.type === "resource_link" && !result.content.includes(block)
        ? [block, ...advice(block.uri, block.size ?? 0)]
        : block,
    );
    return { ...gated, content };
  }

  /** The last resort, for a result that is made of very many small things. */
  async function offloadWhole(result: ToolResult, context: Context): Promise<ToolResult> {
    const json = stringifyExact(result);
    const [whereabouts, blocks] = await keep(json, "application/json", context);
    let room = LONG_TEXT;
    const first = result.content.filter((block) => {
      if (room >= 0) room -= sizeOf(block);
      return room >= 0;
    });
    const note = placeholderText({ type: "result", size: json.length }, `the tool ran; ${whereabouts}`);
    // Without the structured content that its schema promises, a client accepts nothing but an error.
    const isError = result.isError || (await context.tool())?.outputSchema !== undefined;
    return { content: [...first, addedText(note), ...blocks], ...(isError && { isError }) };
  }

  async function shrink(result: ToolResult, room: number, context: Context): Promise<ToolResult> {
    const besideMedia = sizeOf(await gate({ mode: "summary" }, result, context));
    let shrunk = besideMedia > room / 2 ? await cutTexts(result, besideMedia - room / 2, context) : result;
    if (!isWithin(shrunk, room)) shrunk = await gateMedia(shrunk, room, context);
    return isWithin(shrunk, room) ? shrunk : offloadWhole(result, context);
  }

  return {
    name: "messageLimit",
    result(result, context) {
      const blocks = blocksOf(result);
      if (!blocks || isWithin(result, MAX_BYTES - MERGED_BYTES)) return result;
      const { structuredContent } = result;
      const merged =
        structuredContent === undefined || blocks.some(isText) ? 0 : 2 * sizeOf(structuredContent);
      const room = MAX_BYTES - Math.min(merged, MERGED_BYTES);
      return isWithin(result, room) ? result : shrink({ ...result, content: blocks }, room, context);
    },
    readResource: serveInParts(store),
  };
}

async function gate(options: MediaGateOptions, result: ToolResult, context: Context): Promise<ToolResult> {
  return apply(mediaGate(options), result, context);
}

function advice(uri: string, size: number): ContentBlock[] {
  const text = partsAdvice(uri, size);
  return text ? [addedText(text)] : [];
}

/** The start of a text, unless it has base64 in it. */
function headOf(text: string): string {
  const head = text.slice(0, HEAD).replace(/[\ud800-\udbff]$/, "");
  return new Lifter([]).fromString(head) === head ? `${head}\n` : "";
}
