import { COMBINATORS, keyOfStep, mapSubschemas } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import type { RawFields } from "../draft.js";
import { percentDecoded } from "../percent.js";
import { pointerSuffix } from "./read.js";

/**
 * The keywords whose subschemas apply to the same value as their parent, and not to a property or an item of
 * it.
 */
const SAME_VALUE = [...COMBINATORS, "not", "if", "then", "else"];
/** A longer chain of references counts as circular, since it would overflow a validator's stack too. */
const MAX_CHAIN = 500;

/**
 * An index of one JSON Schema, which resolves its `$ref`s and gives the JSON Pointer of each subschema
 * ("part").
 */
export class SchemaRefIndex {
  readonly #root: RawFields;
  /**
   * The location of each subschema. `base` is where its `$ref` pointers start: the nearest enclosing schema
   * with an `$id`, or the root.
   */
  readonly #locations = new Map<RawFields, { pointer: string; base: RawFields }>();
  /** The subschemas that have a name, keyed by `$id` or by `#` followed by `$anchor`. */
  readonly #named = new Map<unknown, RawFields>();

  constructor(root: RawFields) {
    this.#root = root;
    this.#index(root, "", root);
  }

  pointerTo(part: RawFields): string | undefined {
    return this.#locations.get(part)?.pointer;
  }

  /**
   * The target of a subschema's `$ref`, or `undefined` if it has no `$ref` or the target is not in this
   * schema.
   */
  targetOf(part: RawFields): RawFields | boolean | undefined {
    const { $ref } = part;
    if (typeof $ref !== "string") return undefined;
    const [address, fragment = ""] = $ref.split("#", 2);
    if (fragment !== "" && !fragment.startsWith("/")) return this.#named.get(`#${fragment}`);
    const base = address ? this.#named.get(address) : (this.#locations.get(part)?.base ?? this.#root);
    // Some generators give a subschema an `$id` and still write its pointers from the root, so the root is
    // tried too.
    return (
      (base && this.#follow(base, fragment)) ?? (address ? undefined : this.#follow(this.#root, fragment))
    );
  }

  /**
   * Whether references form a cycle that never descends into the value, so that validation would never end.
   */
  get areCircular(): boolean {
    // `cleared` has the subschemas that are known to lead to no cycle, and `open` those on the current path.
    const cleared = new Set<RawFields>();
    const open = new Set<RawFields>();
    const leadsBack = (part: unknown): boolean => {
      if (!isRecord(part) || cleared.has(part)) return false;
      if (open.has(part) || open.size > MAX_CHAIN) return true;
      open.add(part);
      if ([this.targetOf(part), ...SAME_VALUE.flatMap((keyword) => part[keyword])].some(leadsBack))
        return true;
      open.delete(part);
      cleared.add(part);
      return false;
    };
    return [...this.#locations.keys()].some(leadsBack);
  }

  #follow(base: RawFields, fragment: string): RawFields | boolean | undefined {
    let found: unknown = base;
    for (const step of percentDecoded(fragment).split("/").slice(1)) {
      const key = keyOfStep(step);
      found = Object.getOwnPropertyDescriptor(found ?? {}, key)?.value;
    }
    if (typeof found === "boolean") return found;
    if (!isRecord(found)) return undefined;
    // The target is not indexed yet if it is under a key that is not a keyword, such as OpenAPI's
    // `components`.
    if (!this.#locations.has(found))
      this.#index(found, this.pointerTo(base) + percentDecoded(fragment), base);
    return found;
  }

  #index(part: RawFields, pointer: string, outer: RawFields): RawFields {
    const { $id, $anchor } = part;
    const base = typeof $id === "string" && !$id.startsWith("#") ? part : outer;
    this.#locations.set(part, { pointer, base });
    if (typeof $id === "string") this.#named.set($id.replace(/#$/, ""), part);
    if (typeof $anchor === "string") this.#named.set(`#${$anchor}`, part);
    return mapSubschemas(part, (inner, keyword, key) =>
      this.#index(inner, pointer + pointerSuffix(keyword, key), base),
    );
  }
}

export function isLocal($ref: unknown): $ref is string {
  return typeof $ref === "string" && $ref.startsWith("#");
}
