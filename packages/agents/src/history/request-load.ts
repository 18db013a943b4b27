import type { MediaLimits, MediaLoad } from "@toolpipe/media-gate/verdicts";

/**
 * What one media item adds to a request: bytes, images and PDF pages, and an image's longest side in pixels.
 */
export type MediaItemLoad = MediaLoad & { longestSide: number };

/**
 * Sums the media of one request. A provider's limits on images, pages and bytes apply to the whole request,
 * not to each result.
 */
export class RequestLoad {
  readonly #limits: MediaLimits;
  #items = 0;
  #bytes = 0;
  #images = 0;
  /**
   * The number of images over `maxDimensionOfMany`. With any of them, a request may have only `manyImages`
   * images.
   */
  #largeImages = 0;
  #pdfPages = 0;

  constructor(limits: MediaLimits) {
    this.#limits = limits;
  }

  get items(): number {
    return this.#items;
  }

  /** Adds an item to the totals, or with a `sign` of -1 removes it. */
  count({ bytes, images, pdfPages, longestSide }: MediaItemLoad, sign: 1 | -1): void {
    this.#items += sign;
    this.#bytes += sign * bytes;
    this.#images += sign * images;
    this.#pdfPages += sign * pdfPages;
    if (longestSide > (this.#limits.maxDimensionOfMany ?? Infinity)) this.#largeImages += sign;
  }

  /** Whether this load and `other` together exceed this share of any limit. */
  isOver(share: number, other = new RequestLoad({})): boolean {
    const { maxTotalBytes, maxImages, manyImages, maxPdfPages } = this.#limits;
    const images = this.#images + other.#images;
    const exceeds = (sum: number, limit = Infinity): boolean => sum > limit * share;
    return (
      exceeds(this.#bytes + other.#bytes, maxTotalBytes) ||
      exceeds(this.#pdfPages + other.#pdfPages, maxPdfPages) ||
      exceeds(images, maxImages) ||
      (this.#largeImages + other.#largeImages > 0 && exceeds(images, manyImages))
    );
  }
}
