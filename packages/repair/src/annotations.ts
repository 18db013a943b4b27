import { isValidAnnotation, serialisable } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import { asNumber, Draft } from "./draft.js";

/** For each field, what an invalid value most likely meant. */
const READINGS: Record<string, (value: unknown) => unknown> = {
  audience: (value) =>
    [value].flat().map((role) => (typeof role === "string" ? role.trim().toLowerCase() : role)),
  priority: asNumber,
  // No zone is guessed for a time that has none.
  lastModified(value) {
    const time = serialisable(value);
    return typeof time === "string" ? time.replace(" ", "T").replace(/([+-]\d\d)(\d\d)$/, "$1:$2") : time;
  },
};
const FIELDS = Object.entries(READINGS);

export function mendAnnotations(block: Draft): void {
  block.optional("annotations", (annotations) => {
    if (!isRecord(annotations)) return undefined;
    const draft = new Draft(annotations);
    draft.rename("last_modified", "lastModified");
    for (const [key, read] of FIELDS) {
      const value = draft.fields[key];
      if (value === undefined || isValidAnnotation(key, value)) continue;
      const meant = read(value);
      const isMended = value !== null && isValidAnnotation(key, meant);
      if (!isMended && value !== null) block.keep(`annotations.${key}`, value);
      draft.set(key, isMended ? meant : key === "audience" ? knownRoles(meant as unknown[]) : undefined);
    }
    return draft.fields;
  });
}

/** Dropping the whole audience for one unknown role would show the block to both. */
function knownRoles(roles: unknown[]): unknown[] | undefined {
  const known = roles.filter((role) => isValidAnnotation("audience", [role]));
  return known.length > 0 ? known : undefined;
}
