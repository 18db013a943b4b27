import { checkOptions, rules } from "@toolpipe/core/kit";
import pLimit from "p-limit";
import sharp, { type Sharp } from "sharp";
import type { Fit, Fitted, Resizer } from "./resizer.js";

export interface ResizeOptions {
  /** The most pixels that an image may have; a larger one is refused before it is decoded. 100 million. */
  maxPixels?: number;
}

const defaults = { maxPixels: 100_000_000 } satisfies ResizeOptions;

interface Encoding {
  mimeType: string;
  encode(image: Sharp): Sharp;
}

/** Quality goes before pixels do, since small text needs them. */
const QUALITIES = [85, 60];
const PNG: Encoding = { mimeType: "image/png", encode: (image) => image.png() };
const PALETTES: Encoding[] = [{ mimeType: "image/png", encode: (image) => image.png({ palette: true }) }];
const WEBPS = QUALITIES.map(
  (quality): Encoding => ({ mimeType: "image/webp", encode: (image) => image.webp({ quality }) }),
);
const JPEGS = QUALITIES.map(
  (quality): Encoding => ({
    mimeType: "image/jpeg",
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
      const fitted = await shrink(part, { ...header, width, height, size }, limits);
      return "failure" in fitted ? fitted : { ...fitted, original };
    } catch {
      limits.signal.throwIfAborted();
      return { failure: "it is corrupt or cut off" };
    }
  }

  return { fit, crops: true };
}

/** Tries each encoding at the largest size allowed, then at smaller ones, and gives the first that fits. */
async function shrink(
  source: () => Sharp,
  {
    width,
    height,
    size,
    format,
    hasAlpha,
  }: { width: number; height: number; size: number; format: string; hasAlpha: boolean },
  limits: Fit,
): Promise<Omit<Fitted, "original"> | { failure: string }> {
  const longest = Math.max(width, height);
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
    for await (const { mimeType, encode } of encodings(side)) {
      const { data, info } = await onThread(() => {
        limits.signal.throwIfAborted();
        return encode(scaled(side)).toBuffer({ resolveWithObject: true });
      });
      if (data.length <= limits.maxBytes) return { data, mimeType, width: info.width, height: info.height };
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
