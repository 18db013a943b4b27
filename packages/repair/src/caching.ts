import { asNumber, type Draft } from "./draft.js";

/**
 * Repairs `resultType` and the caching fields (`ttlMs`, `cacheScope`) of a `tools/list` or `resources/read`
 * result. It is safe to remove an invalid caching field, because a missing one means "do not cache".
 */
export function repairCaching(draft: Draft): void {
  draft.repairOptional("ttlMs", (value) => {
    const ms = asNumber(value);
    return ms !== undefined && ms >= 0 ? Math.floor(ms) : undefined;
  });
  draft.repairOptional("cacheScope", (value) =>
    value === "public" || value === "private" ? value : undefined,
  );
  draft.repairOptional("resultType", (value) => (typeof value === "string" ? value : undefined));
}
