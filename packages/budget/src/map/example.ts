import { isNamingKey, keyInBraces, memberPath, piped } from "../text/path.js";
import type { PathMap } from "./paths.js";
import { jsonOf } from "./scalars.js";
import type { PathShape } from "./shape.js";

const MAX_LENGTH = 240;

/**
 * Writes the example jq query for the map of a cut result. It uses this JSON's own paths and values, and has
 * a short answer.
 */
export function exampleQuery(map: PathMap): string {
  const query = map.mainList ? listQuery(map, map.mainList) : undefined;
  return query && query.length <= MAX_LENGTH ? query : map.root.types.array > 0 ? "length" : "keys[:20]";
}

/**
 * A query for the first few items of a list, filtered by a common value of one field if there is a suitable
 * one.
 */
function listQuery(map: PathMap, list: PathShape): string {
  const items = list.items as PathShape;
  // A keyed list is an object whose keys are ids, and not an array.
  const isKeyed = list.list?.keys !== undefined;
  const fields = items.children.filter(
    ({ key = "", types }) => /^.{1,40}$/.test(key) && types.object + types.array === 0,
  );
  if (fields.length === 0) return isKeyed ? piped(list.path, "keys[:10]") : piped(list.path, ".[:3]");

  const choices = fields.flatMap((field) => {
    const [value, ...others] = map.description(field).values ?? [];
    return value !== undefined && others.length > 0 && jsonOf(value).length <= 40 ? [{ field, value }] : [];
  });
  const filter =
    choices.find(({ value }) => typeof value === "string" && /^\p{L}/u.test(value)) ?? choices[0];
  const others = fields.filter((field) => field !== filter?.field);
  const shown = [
    ...new Set([...others.filter(({ key = "" }) => isNamingKey(key)), ...others, ...fields]),
  ].slice(0, 2);
  const test =
    filter && `${memberPath(isKeyed ? ".value" : ".", filter.field.key)} == ${jsonOf(filter.value)}`;
  const isMixed = items.types.object < items.count || (isKeyed && list.children.length > 1);
  const steps = isKeyed
    ? [
        piped(list.path, "to_entries[]"),
        isMixed && 'select(.value | type == "object")',
        test && `select(${test})`,
        ".key",
      ]
    : [
        items.path,
        isMixed && "objects",
        test && `select(${test})`,
        `{${shown.map(({ key = "" }) => keyInBraces(key)).join(", ")}}`,
      ];
  return `[${steps.filter(Boolean).join(" | ")}][:10]`;
}
