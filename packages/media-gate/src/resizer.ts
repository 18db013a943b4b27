// The interface between the gate and an image library. sharp.ts implements it, and a user may supply another
// implementation.

/** The limits that a resized image has to meet. */
export interface Fit {
  /** The largest size of the image file, in bytes before base64 encoding. */
  maxBytes: number;
  /** The longest side, in pixels. */
  maxDimension: number;
  /** Whether the resized image may have this MIME type. */
  accepts(mimeType: string): boolean;
  /** Aborted when the tool call is cancelled. */
  signal: AbortSignal;
  /**
   * The area to crop to, measured after EXIF rotation. Given only to a resizer that sets `crops`. Default:
   * the whole image.
   */
  region?: Region;
}

/** A rectangle in an image, in pixels from its top left corner. */
export interface Region {
  left: number;
  top: number;
  width: number;
  height: number;
}

/** A resized image: its file, and its size in pixels. */
export interface Fitted {
  data: Uint8Array;
  mimeType: string;
  width: number;
  height: number;
  /** The original image's size in pixels, after EXIF rotation, and its number of frames. */
  original: { width: number; height: number; frames: number };
  /**
   * What the image has lost, apart from pixels and frames, such as "its transparency". The note to the model
   * lists these phrases after "without".
   */
  losses?: string[];
}

/**
 * Shrinks or converts images to meet the gate's limits. `resize` from `@toolpipe/media-gate/sharp` creates
 * one.
 */
export interface Resizer {
  /**
   * Whether `fit` honours `region`. If so, a model can be offered tiles: pieces of the original at full
   * resolution.
   */
  crops?: boolean;
  /**
   * Returns the new image, or else a short reason, which the model reads after "it could not be resized, as".
   */
  fit(image: Uint8Array, fit: Fit): Promise<Fitted | { failure: string }>;
}
