import { checkOptions, rules } from "@toolpipe/core/kit";
import pLimit from "p-limit";
import sharp, { type Metadata, type Sharp } from "sharp";
import type { Fit, Fitted, Resizer } from "./resizer.js";

export interface ResizeOptions {
  /** The most pixels that an image may have; a larger one is refused before it is decoded. 100 million. */
  maxPixels?: number;
}

const defaults = { maxPixels: 100_000_000 } satisfies ResizeOptions;

interface Encoding {
  mimeType: string;
  /** What an image loses by it. */
  loss?: string;
  encode(image: Sharp): Sharp;
}

/** Quality goes before pixels do, since small text needs them. */
const QUALITIES = [85, 60];
const FINE_DETAIL = "its finest detail";
const PNG: Encoding = { mimeType: "image/png", encode: (image) => image.png() };
const PALETTES: Encoding[] = [
  { mimeType: "image/png", loss: "its colours past 256", encode: (image) => image.png({ palette: true }) },
];
const WEBPS = QUALITIES.map(
  (quality): Encoding => ({
    mimeType: "image/webp",
    loss: FINE_DETAIL,
    encode: (image) => image.webp({ quality }),
  }),
);
const JPEGS = QUALITIES.map(
  (quality): Encoding => ({
    mimeType: "image/jpeg",
    loss: FINE_DETAIL,
    encode: (image) => image.flatten({ background: "white" }).jpeg({ quality }),
  }),
);

/** The longest side that WebP can hold. */
const MAX_SIDE = 16_383;
/** Below this, nothing can be made out, and a placeholder says more. */
const MIN_SIDE = 16;
const LOSSY_FORMATS = ["jpeg", "webp", "heif"];

/**
 * sharp works on libuv's threads, which files, name lookups and hashes need too. One is left free for those, or they
 * would wait for seconds behind a few large images.
 */
const onThread = pLimit(Math.max(poolSize() - 1, 1));

function poolSize(): number {
  const { process } = globalThis as { process?: { env: Record<string, string | undefined> } };
  return Number.parseInt(process?.env.UV_THREADPOOL_SIZE ?? "", 10) || 4;
}

/**
 * Makes images fit with sharp. Give `mediaGate` the function itself, or its result for other options.
 *
 * @example
 * mediaGate({ maxBytes: 1_000_000, maxDimension: 2000, resize });
 */
export function resize(options: ResizeOptions = {}): Resizer {
  const { maxPixels } = { ...defaults, ...checkOptions("resize", options, { maxPixels: rules.limit }) };

  async function fit(bytes: Uint8Array, limits: Fit): Promise<Fitted | { failure: string }> {
    const source = (): Sharp => sharp(bytes, { autoOrient: true, failOn: "error", limitInputPixels: false });
    const header = await onThread(() => source().metadata()).catch(() => undefined);
    if (!header) return { failure: "it is corrupt or of an unknown format" };
    const original = { ...header.autoOrient, frames: header.pages ?? 1 };
    const area = original.width * original.height;
    if (area > maxPixels)
      return {
        failure: `its ${original.width}x${original.height} pixels are over the limit of ${maxPixels}`,
      };

    try {
      const { region } = limits;
      const { width, height } = region ?? original;
      const size = (bytes.length * width * height) / area;
      const part = region ? (): Sharp => source().extract(region) : source;
      // One character for each byte, since only names in ASCII are looked for.
      const markup = header.format === "svg" ? new TextDecoder("latin1").decode(bytes) : undefined;
      const minSide = markup === undefined || region ? 0 : sideToDraw(markup);
      const fitted = await shrink(part, { ...header, width, height, size, minSide }, limits);
      if ("failure" in fitted) return fitted;
      const losses = markup === undefined ? lossesOf(header, bytes) : undrawnIn(markup);
      return { ...fitted, original, losses: [...losses, ...(fitted.losses ?? [])] };
    } catch {
      limits.signal.throwIfAborted();
      return { failure: "it is corrupt or cut off" };
    }
  }

  return { fit, crops: true };
}

/** Model APIs shrink an image with a longer side. */
const DRAWING_SIDE = 1568;
/** A longer SVG is no icon, and may have its words as outlines. */
const MAX_ICON_LENGTH = 4096;

/** A drawing's own size says little: a board of 40 mm has 113 pixels. Only an icon stays at the size that it has in pixels. */
function sideToDraw(svg: string): number {
  const isIcon =
    svg.length <= MAX_ICON_LENGTH &&
    /<svg\b[^>]*\swidth=["'][\d.]+(?:px)?["']/.test(svg) &&
    !/<(?:\w+:)?(?:text|foreignObject)\b/.test(svg);
  return isIcon ? 0 : DRAWING_SIDE;
}

function undrawnIn(svg: string): string[] {
  const kinds: [loss: string, sign: RegExp][] = [
    ["its parts in HTML (foreignObject)", /<(?:\w+:)?foreignObject\b/],
    ["its animation", /<(?:\w+:)?(?:animate\w*|set)\b|@keyframes/],
    ["what its scripts draw", /<(?:\w+:)?script\b/],
    [
      "the files that it refers to",
      /<(?:\w+:)?(?:image|use)\b[^<>]{0,1000}?href\s*=\s*["'](?!#|data:)|@import/,
    ],
  ];
  return kinds.flatMap(([loss, sign]) => (sign.test(svg) ? loss : []));
}

function lossesOf({ format, depth, space, exif, xmp, iptc }: Metadata, bytes: Uint8Array): string[] {
  // sharp counts the frames of other formats, but reads an animated PNG or AVIF as a still one.
  const head = new TextDecoder("latin1").decode(bytes.subarray(0, 4096));
  const isAnimated =
    format === "png" ? head.split("IDAT", 1)[0]?.includes("acTL") : head.startsWith("ftypavis", 4);
  return [
    isAnimated && "its animation",
    depth !== "uchar" && "its depth of colour past 8 bits",
    space === "cmyk" && "its CMYK colours",
    (exif ?? xmp ?? iptc) && "its metadata",
  ].filter((loss) => typeof loss === "string");
}

interface Source extends Pick<Metadata, "width" | "height" | "format" | "hasAlpha"> {
  /** In bytes. */
  size: number;
  /** A drawing is enlarged until its longest side has this many pixels, if the limits allow. */
  minSide: number;
}

/** Tries each encoding at the largest size allowed, then at smaller ones, and gives the first that fits. */
async function shrink(
  source: () => Sharp,
  { width, height, size, format, hasAlpha, minSide }: Source,
  limits: Fit,
): Promise<Omit<Fitted, "original"> | { failure: string }> {
  const longest = Math.max(width, height, minSide);
  const scaled = (side: number): Sharp => source().resize(side, side, { fit: "inside" });
  let transparent: boolean | undefined;

  async function* encodings(side: number): AsyncGenerator<Encoding> {
    // A drawing or a screenshot stays sharp as a PNG, if its present size suggests that one could fit.
    const mayFit = size * (side / longest) ** 2 < 2 * limits.maxBytes;
    if (mayFit && !LOSSY_FORMATS.includes(format) && limits.accepts("image/png")) yield PNG;
    transparent ??= hasAlpha && (await usesAlpha(scaled(side)));
    // JPEG has no transparency, so it is the last resort for a picture that has some.
    const choices = transparent ? [WEBPS, PALETTES, JPEGS] : [JPEGS, WEBPS, PALETTES];
    yield* choices.find((ladder) => ladder.every(({ mimeType }) => limits.accepts(mimeType))) ?? [];
  }

  for (let side = Math.min(longest, limits.maxDimension, MAX_SIDE); side >= Math.min(longest, MIN_SIDE); ) {
    let smallest = Infinity;
    for await (const { mimeType, loss, encode } of encodings(side)) {
      const { data, info } = await onThread(() => {
        limits.signal.throwIfAborted();
        return encode(scaled(side)).toBuffer({ resolveWithObject: true });
      });
      const losses = [
        ...(transparent && mimeType === "image/jpeg" ? ["its transparency"] : []),
        ...(loss ? [loss] : []),
      ];
      if (data.length <= limits.maxBytes)
        return { data, mimeType, width: info.width, height: info.height, losses };
      smallest = Math.min(smallest, data.length);
    }
    if (smallest === Infinity) return { failure: "neither PNG, JPEG nor WebP is accepted" };
    side = Math.floor(side * Math.min(0.9, Math.sqrt(limits.maxBytes / smallest)));
  }
  return { failure: "the limits leave too little room" };
}

/** Screenshots often have an alpha channel that they don't use. */
async function usesAlpha(image: Sharp): Promise<boolean> {
  const { data, info } = await onThread(() => image.raw().toBuffer({ resolveWithObject: true }));
  for (let index = info.channels - 1; index < data.length; index += info.channels)
    if (data[index] !== 255) return true;
  return false;
}
