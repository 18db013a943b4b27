import type { Resizer } from "@toolpipe/media-gate";
import { UsageError } from "../usage-error.js";

let loading: Promise<Resizer | undefined> | undefined;

/** sharp is an optional dependency, which npm leaves out where it has no build of it. */
function loadSharp(): Promise<Resizer | undefined> {
  loading ??= import("@toolpipe/media-gate/sharp").then(
    ({ resize }) => resize(),
    () => undefined,
  );
  return loading;
}

/** Loads sharp when the first image needs it. Without sharp, that image's placeholder says so. */
export const resizeIfPossible: Resizer = {
  crops: true,
  fit: async (image, fit) =>
    (await loadSharp())?.fit(image, fit) ?? { failure: "sharp is not installed beside toolpipe" },
};

/** For a config that asks for resizing, which is not to go without. */
export async function loadResize(): Promise<Resizer> {
  const resizer = await loadSharp();
  if (!resizer)
    throw new UsageError('"resize" needs sharp: install it beside toolpipe, with npm install sharp');
  return resizer;
}
