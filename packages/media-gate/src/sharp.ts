// The entry point `@toolpipe/media-gate/sharp`: the gate's image resizer. It is separate because it needs the
// optional native package `sharp`.

import { checkOptions, rules } from "@toolpipe/core/kit";
import pLimit from "p-limit";
import sharp, { type Metadata, type Sharp } from "sharp";
import type { Fit, Fitted, Resizer } from "./resizer.js";

export interface ResizeOptions {
  /**
   * The most pixels (width times height) that an input image may have. A larger image is refused before it is
   * decoded. Default: 100 million.
   */
  maxPixels?: number;
}

const defaults = { maxPixels: 100_000_000 } satisfies ResizeOptions;

interface ImageEncoding {
  mimeType: string;
  /** What an image loses in this encoding, in words for the note to the model. */
  loss?: string;
  encode(image: Sharp): Sharp;
}

/**
 * The JPEG and WebP qualities to try. Quality is lowered before size is, because small text needs the pixels.
 */
const QUALITIES = [85, 60];
const FINE_DETAIL = "its finest detail";
const PNG: ImageEncoding = { mimeType: "image/png", encode: (image) => image.png() };
const PALETTES: ImageEncoding[] = [
  { mimeType: "image/png", loss: "its colours past 256", encode: (image) => image.png({ palette: true }) },
];
const WEBPS = QUALITIES.map(
  (quality): ImageEncoding => ({
    mimeType: "image/webp",
    loss: FINE_DETAIL,
    encode: (image) => image.webp({ quality }),
  }),
);
const JPEGS = QUALITIES.map(
  (quality): ImageEncoding => ({
    mimeType: "image/jpeg",
    loss: FINE_DETAIL,
    encode: (image) => image.flatten({ background: "white" }).jpeg({ quality }),
  }),
);

/** The longest side that WebP can hold. */
const MAX_SIDE = 16_383;
/** In an image smaller than this nothing can be recognised, and a placeholder is more useful. */
const MIN_SIDE = 16;
const LOSSY_FORMATS = ["jpeg", "webp", "heif"];

/**
 * Limits how many sharp operations run at once. sharp uses libuv's thread pool, which file access, DNS
 * lookups and hashing need too. One thread is left free for those, or they would wait for seconds behind a
 * few large images.
 */
const limitConcurrency = pLimit(Math.max(poolSize() - 1, 1));

function poolSize(): number {
  const { process } = globalThis as { process?: { env: Record<string, string | undefined> } };
  return Number.parseInt(process?.env.UV_THREADPOOL_SIZE ?? "", 10) || 4;
}

/**
 * Creates a resizer for `mediaGate` that uses the `sharp` package. Pass this function itself, or call it to
 * set options.
 *
 * A drawing or screenshot stays a PNG if that fits. Otherwise the image becomes a JPEG, or a WebP if it is
 * transparent, and loses quality before it loses pixels. EXIF rotation is applied, and an animation keeps
 * only its first frame. An SVG is drawn at least 1,568 pixels wide or high if the limits allow, unless it is
 * a small icon with no text. sharp can't read BMP.
 *
 * @example
 * mediaGate({ maxBytes: 1_000_000, maxDimension: 2000, resize });
 */
export function resize(options: ResizeOptions = {}): Resizer {
  const { maxPixels } = { ...defaults, ...checkOptions("resize", options, { maxPixels: rules.limit }) };

  async function fit(bytes: Uint8Array, limits: Fit): Promise<Fitted | { failure: string }> {
    const source = (): Sharp => sharp(bytes, { autoOrient: true, failOn: "error", limitInputPixels: false });
    const header = await limitConcurrency(() => source().metadata()).catch(() => undefined);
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
      // Latin-1 is enough to decode the SVG, since only ASCII names are searched for.
      const markup = header.format === "svg" ? new TextDecoder("latin1").decode(bytes) : undefined;
      // `minSide` is the side to which a whole SVG is enlarged. 0 means no enlargement.
      const minSide = markup === undefined || region ? 0 : sideToDraw(markup);
      const fitted = await shrink(part, { ...header, width, height, size, minSide }, limits);
      if ("failure" in fitted) return fitted;
      const losses = markup === undefined ? rasterLosses(header, bytes) : svgLosses(markup);
      return { ...fitted, original, losses: [...losses, ...(fitted.losses ?? [])] };
    } catch {
      limits.signal.throwIfAborted();
      return { failure: "it is corrupt or cut off" };
    }
  }

  return { fit, crops: true };
}

/** The longest side at which an SVG is drawn. Model APIs shrink an image with a longer side. */
const DRAWING_SIDE = 1568;
/**
 * An SVG with more characters than this is not taken for an icon, since it may contain text drawn as
 * outlines.
 */
const MAX_ICON_LENGTH = 4096;

/**
 * The side, in pixels, to which an SVG is enlarged, or 0 for an icon, which keeps its size. A drawing's
 * declared size is a poor guide: a circuit board of 40 mm would get only 113 pixels.
 */
function sideToDraw(svg: string): number {
  const isIcon =
    svg.length <= MAX_ICON_LENGTH &&
    /<svg\b[^>]*\swidth=["'][\d.]+(?:px)?["']/.test(svg) &&
    !/<(?:\w+:)?(?:text|foreignObject)\b/.test(svg);
  return isIcon ? 0 : DRAWING_SIDE;
}

/** The features of an SVG that sharp doesn't draw, in words for the note to the model. */
function svgLosses(svg: string): string[] {
  const kinds: [loss: string, pattern: RegExp][] = [
    ["its parts in HTML (foreignObject)", /<(?:\w+:)?foreignObject\b/],
    ["its animation", /<(?:\w+:)?(?:animate\w*|set)\b|@keyframes/],
    ["what its scripts draw", /<(?:\w+:)?script\b/],
    [
      "the files that it refers to",
      /<(?:\w+:)?(?:image|use)\b[^<>]{0,1000}?href\s*=\s*["'](?!#|data:)|@import/,
    ],
  ];
  return kinds.flatMap(([loss, pattern]) => (pattern.test(svg) ? loss : []));
}

/** What a raster image loses by being encoded again, in words for the note to the model. */
function rasterLosses({ format, depth, space, exif, xmp, iptc }: Metadata, bytes: Uint8Array): string[] {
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

interface SourceImageInfo extends Pick<Metadata, "width" | "height" | "format" | "hasAlpha"> {
  /** The file's size in bytes, or a proportional estimate for a cropped region. */
  size: number;
  /**
   * An SVG is enlarged until its longest side has this many pixels, if the limits allow. 0 for no
   * enlargement.
   */
  minSide: number;
}

/**
 * Tries each encoding at the largest size allowed, then at smaller sizes, and returns the first image that
 * fits.
 */
async function shrink(
  source: () => Sharp,
  { width, height, size, format, hasAlpha, minSide }: SourceImageInfo,
  limits: Fit,
): Promise<Omit<Fitted, "original"> | { failure: string }> {
  const longest = Math.max(width, height, minSide);
  const scaled = (side: number): Sharp => source().resize(side, side, { fit: "inside" });
  let transparent: boolean | undefined;

  async function* encodings(side: number): AsyncGenerator<ImageEncoding> {
    // PNG keeps a drawing or a screenshot crisp, so try it first if the file's present size suggests that it
    // could fit.
    const mayFit = size * (side / longest) ** 2 < 2 * limits.maxBytes;
    if (mayFit && !LOSSY_FORMATS.includes(format) && limits.accepts("image/png")) yield PNG;
    transparent ??= hasAlpha && (await usesAlpha(scaled(side)));
    // JPEG has no transparency, so it is the last resort for a picture that has some.
    const choices = transparent ? [WEBPS, PALETTES, JPEGS] : [JPEGS, WEBPS, PALETTES];
    yield* choices.find((candidates) => candidates.every(({ mimeType }) => limits.accepts(mimeType))) ?? [];
  }

  for (let side = Math.min(longest, limits.maxDimension, MAX_SIDE); side >= Math.min(longest, MIN_SIDE); ) {
    let smallest = Infinity;
    for await (const { mimeType, loss, encode } of encodings(side)) {
      const { data, info } = await limitConcurrency(() => {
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
    // The file's size is roughly proportional to the area. Each attempt is at least a tenth smaller.
    side = Math.floor(side * Math.min(0.9, Math.sqrt(limits.maxBytes / smallest)));
  }
  return { failure: "the limits leave too little room" };
}

/** Whether any pixel is transparent. Screenshots often have an alpha channel that they don't use. */
async function usesAlpha(image: Sharp): Promise<boolean> {
  const { data, info } = await limitConcurrency(() => image.raw().toBuffer({ resolveWithObject: true }));
  for (let index = info.channels - 1; index < data.length; index += info.channels)
    if (data[index] !== 255) return true;
  return false;
}
