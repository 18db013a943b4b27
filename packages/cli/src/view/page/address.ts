// Keeps what is open on the page in its URL: `#12` for a call, or `#summary`. So Back, reloads and bookmarks
// work.

/** What is open: the index of a call, or the summary. */
export type PageSelection = number | "summary";

export function selectionInAddress(): PageSelection | undefined {
  const name = location.hash.slice(1);
  return name === "summary" ? name : /^[1-9]\d*$/.test(name) ? Number(name) - 1 : undefined;
}

/**
 * Set while a key repeats, with the latest selection. The URL is updated when the key is released, because a
 * browser refuses a history update at every repeat.
 */
let held: { selection?: PageSelection } | undefined;

function noteKey({ repeat }: KeyboardEvent): void {
  held = repeat ? (held ?? {}) : undefined;
}

addEventListener("keydown", noteKey, { capture: true });
for (const type of ["keyup", "blur"])
  addEventListener(type, () => {
    const selection = held?.selection;
    held = undefined;
    if (selection !== undefined) writeAddress(selection, "replaceState");
  });

/** Writes the selection to the URL, as a new history entry or in place of the current one. */
export function writeAddress(selection: PageSelection, how: "pushState" | "replaceState"): void {
  if (held) held.selection = selection;
  else if (selection !== selectionInAddress())
    history[how](null, "", `#${selection === "summary" ? selection : selection + 1}`);
}
