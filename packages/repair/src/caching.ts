import { asNumber, type Draft } from "./draft.js";

/** Mends the fields by which a listing or a resource says how long it holds. One that is missing counts as "not at all". */
export function mendCaching(draft: Draft): void {
  draft.optional("ttlMs", (value) => {
    const ms = asNumber(value);
    return ms !== undefined && ms >= 0 ? Math.floor(ms) : undefined;
  });
  draft.optional("cacheScope", (value) => (value === "public" || value === "private" ? value : undefined));
  draft.optional("resultType", (value) => (typeof value === "string" ? value : undefined));
}
