import type { Resizer } from "@toolpipe/media-gate";
import { UsageError } from "../usage-error.js";

let loading: Promise<Resizer | undefined> | undefined;

/**
 * Creates the image resizer once, or gives `undefined` if sharp is missing or fails to load. sharp is an
 * optional dependency, which npm skips on platforms that have no build of it.
 */
function loadSharp(): Promise<Resizer | undefined> {
  loading ??= import("@toolpipe/media-gate/sharp").then(
    ({ resize }) => resize(),
    () => undefined,
  );
  return loading;
}

/**
 * The default resizer, which loads sharp when the first image needs it. Without sharp, the image is withheld
 * and its placeholder says why.
 */
export const resizeIfPossible: Resizer = {
  // This resizer can also cut out a region, so the model may be offered tiles of a large image.
  crops: true,
  fit: async (image, fit) =>
    (await loadSharp())?.fit(image, fit) ?? { failure: "sharp is not installed beside toolpipe" },
};

/** Loads the resizer for a config that sets `resize: true`, and throws if sharp is missing. */
export async function loadResize(): Promise<Resizer> {
  const resizer = await loadSharp();
  if (!resizer)
    throw new UsageError('"resize" needs sharp: install it beside toolpipe, with npm install sharp');
  return resizer;
}
