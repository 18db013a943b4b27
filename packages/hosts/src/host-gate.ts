import type { Middleware, Store, ToolResult } from "@toolpipe/core";
import { blocksOf, payloadOf } from "@toolpipe/core/kit";
import { type MediaGateOptions, mediaGate } from "@toolpipe/media-gate";
import { apply } from "./apply.js";
import { asBlocks } from "./halves.js";
import type { Traits } from "./profile.js";
import { fateOf, shownOf } from "./reading.js";
import { isWithin, sizeOf } from "./size.js";

const FILE_TYPES = ["application/*", "text/*", "video/*", "font/*", "model/*", "message/*", "multipart/*"];
/** What the notes and the link for one payload may take. */
const NOTE_BYTES = 1024;

/** Shrinks or offloads the payloads that a host refuses, drops, or would put into text. */
export function hostGate(host: Traits, store: Store, resize: MediaGateOptions["resize"]): Middleware {
  const { maxDimension, maxBytes = Infinity } = host;
  const options = { mimeTypes: acceptedTypes(host), maxDimension, store, resize };
  const gate = mediaGate(options);
  const shut = mediaGate({ mimeTypes: [], store });
  return {
    name: gate.name,
    result(result, context) {
      if (!blocksOf(result)?.some(payloadOf)) return result;
      if (shownOf(host, result) === "json") return apply(shut, result, context);
      if (maxBytes === Infinity || isWithin(result, maxBytes)) return apply(gate, result, context);
      return Promise.resolve(asBlocks(result, context)).then((single) =>
        apply(mediaGate({ ...options, maxTotalBytes: roomForMedia(single, maxBytes) }), single, context),
      );
    },
  };
}

/** `undefined` if all are. */
function acceptedTypes(host: Traits): string[] | undefined {
  const [image, audio, file] = (["image", "audio", "embeddedFile"] as const).map(
    (kind) => fateOf(host, kind) === "reads",
  );
  if (image && audio && file && !host.imageTypes && !host.fileTypes) return undefined;
  return [
    ...(image ? (host.imageTypes ?? ["image/*"]) : []),
    ...(audio ? ["audio/*"] : []),
    ...(file ? (host.fileTypes ?? FILE_TYPES) : []),
  ];
}

/** Text can be read on, a page at a time, so it gets no more than a quarter. */
function roomForMedia(result: ToolResult, maxBytes: number): number {
  const rest = result.content.filter((block) => !payloadOf(block));
  const notes = NOTE_BYTES * (result.content.length - rest.length);
  return Math.max(
    Math.floor(maxBytes - Math.min(sizeOf({ ...result, content: rest }), maxBytes / 4) - notes),
    0,
  );
}
