import { COMBINATORS, keyOfStep, mapSubschemas } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import type { Fields } from "../draft.js";
import { percentDecoded } from "../percent.js";
import { stepsTo } from "./read.js";

/** The keywords whose schemas are for the same value as the one that has them. */
const SAME_VALUE = [...COMBINATORS, "not", "if", "then", "else"];
/** A longer chain of references would overflow a validator's stack just as a circle does. */
const MAX_CHAIN = 500;

/** Where each part of one schema stands, and what its `$ref`s lead to. */
export class References {
  readonly #root: Fields;
  /** `base` is the part that the pointers in it start from: the nearest with an `$id`. */
  readonly #places = new Map<Fields, { pointer: string; base: Fields }>();
  /** By `$id`, and by `#` and `$anchor`. */
  readonly #named = new Map<unknown, Fields>();

  constructor(root: Fields) {
    this.#root = root;
    this.#index(root, "", root);
  }

  pointerTo(part: Fields): string | undefined {
    return this.#places.get(part)?.pointer;
  }

  /** What a part's `$ref` leads to; `undefined` if that is nothing in this schema. */
  targetOf(part: Fields): Fields | boolean | undefined {
    const { $ref } = part;
    if (typeof $ref !== "string") return undefined;
    const [address, fragment = ""] = $ref.split("#", 2);
    if (fragment !== "" && !fragment.startsWith("/")) return this.#named.get(`#${fragment}`);
    const base = address ? this.#named.get(address) : (this.#places.get(part)?.base ?? this.#root);
    // Generators give a part an `$id` and still point from the root.
    return (
      (base && this.#follow(base, fragment)) ?? (address ? undefined : this.#follow(this.#root, fragment))
    );
  }

  /** Whether references go round in a circle with no step into the value, so that a validator would never end. */
  get areCircular(): boolean {
    const cleared = new Set<Fields>();
    const open = new Set<Fields>();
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
    return [...this.#places.keys()].some(leadsBack);
  }

  #follow(base: Fields, fragment: string): Fields | boolean | undefined {
    let found: unknown = base;
    for (const step of percentDecoded(fragment).split("/").slice(1)) {
      const key = keyOfStep(step);
      found = Object.getOwnPropertyDescriptor(found ?? {}, key)?.value;
    }
    if (typeof found === "boolean") return found;
    if (!isRecord(found)) return undefined;
    // It may stand under a key that is no keyword, as in OpenAPI's `components`.
    if (!this.#places.has(found)) this.#index(found, this.pointerTo(base) + percentDecoded(fragment), base);
    return found;
  }

  #index(part: Fields, pointer: string, outer: Fields): Fields {
    const { $id, $anchor } = part;
    const base = typeof $id === "string" && !$id.startsWith("#") ? part : outer;
    this.#places.set(part, { pointer, base });
    if (typeof $id === "string") this.#named.set($id.replace(/#$/, ""), part);
    if (typeof $anchor === "string") this.#named.set(`#${$anchor}`, part);
    return mapSubschemas(part, (inner, keyword, key) =>
      this.#index(inner, pointer + stepsTo(keyword, key), base),
    );
  }
}

export function isLocal($ref: unknown): $ref is string {
  return typeof $ref === "string" && $ref.startsWith("#");
}
