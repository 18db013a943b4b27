// Repairs the `annotations` of a content block: `audience`, `priority` and `lastModified`.
// https://modelcontextprotocol.io/specification/2025-11-25/server/resources

import { isValidAnnotation, serialisable } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import { asNumber, Draft } from "./draft.js";

/** For each annotation, a function that converts an invalid value to what the server most likely meant. */
const FIXERS: Record<string, (value: unknown) => unknown> = {
  audience: (value) =>
    [value].flat().map((role) => (typeof role === "string" ? role.trim().toLowerCase() : role)),
  priority: asNumber,
  // Fixes a `Date`, a space in place of the `T`, and an offset without its colon. A time without a zone stays
  // invalid, because no zone is guessed.
  lastModified(value) {
    const time = serialisable(value);
    return typeof time === "string" ? time.replace(" ", "T").replace(/([+-]\d\d)(\d\d)$/, "$1:$2") : time;
  },
};
const FIELDS = Object.entries(FIXERS);

/**
 * Fixes each invalid annotation of a block. `null` is removed. Any other value that can't be fixed, such as
 * `priority: 5`, moves to the block's `_meta["toolpipe/invalid"]`.
 */
export function repairAnnotations(block: Draft): void {
  block.repairOptional("annotations", (annotations) => {
    if (!isRecord(annotations)) return undefined;
    const draft = new Draft(annotations);
    draft.rename("last_modified", "lastModified");
    for (const [key, fix] of FIELDS) {
      const value = draft.fields[key];
      if (value === undefined || isValidAnnotation(key, value)) continue;
      const meant = fix(value);
      const isRepaired = value !== null && isValidAnnotation(key, meant);
      if (!isRepaired && value !== null) block.keepInvalid(`annotations.${key}`, value);
      draft.set(key, isRepaired ? meant : key === "audience" ? knownRoles(meant as unknown[]) : undefined);
    }
    return draft.fields;
  });
}

/**
 * The valid roles of an invalid `audience`. Dropping the whole audience because of one unknown role would
 * show the block to both the user and the model, so it is dropped only if no role is valid.
 */
function knownRoles(roles: unknown[]): unknown[] | undefined {
  const known = roles.filter((role) => isValidAnnotation("audience", [role]));
  return known.length > 0 ? known : undefined;
}
