// The page's address says what is open: `#12` for a call, or `#summary`. So Back and a reload work as elsewhere.

/** What is open: the index of a call, or the summary. */
export type Place = number | "summary";

export function placeInAddress(): Place | undefined {
  const name = location.hash.slice(1);
  return name === "summary" ? name : /^[1-9]\d*$/.test(name) ? Number(name) - 1 : undefined;
}

/** The place that a key has reached while it is held. A browser refuses a new address at each repeat. */
let held: { place?: Place } | undefined;

function noteKey({ repeat }: KeyboardEvent): void {
  held = repeat ? (held ?? {}) : undefined;
}

addEventListener("keydown", noteKey, { capture: true });
for (const type of ["keyup", "blur"])
  addEventListener(type, () => {
    const place = held?.place;
    held = undefined;
    if (place !== undefined) remember(place, "replaceState");
  });

export function remember(place: Place, how: "pushState" | "replaceState"): void {
  if (held) held.place = place;
  else if (place !== placeInAddress()) history[how](null, "", `#${place === "summary" ? place : place + 1}`);
}
