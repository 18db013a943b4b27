/** What an image has to fit. */
export interface Fit {
  /** In bytes of the file, not of its base64. */
  maxBytes: number;
  maxDimension: number;
  accepts(mimeType: string): boolean;
  signal: AbortSignal;
  /** The part of the upright image to take, for a resizer that `crops`. All of it by default. */
  region?: Region;
}

export interface Region {
  left: number;
  top: number;
  width: number;
  height: number;
}

export interface Fitted {
  data: Uint8Array;
  mimeType: string;
  width: number;
  height: number;
  /** The image that it was made from, upright. */
  original: { width: number; height: number; frames: number };
  /** What it lacks of the original, beside pixels and frames, in a few words each, such as "its transparency". */
  losses?: string[];
}

/** Makes images fit. `@toolpipe/media-gate/sharp` has one. */
export interface Resizer {
  /** Whether it heeds `region`, so that a model can be offered tiles of the original. */
  crops?: boolean;
  /** Gives the new image, or in a few plain words why there is none. */
  fit(image: Uint8Array, fit: Fit): Promise<Fitted | { failure: string }>;
}
