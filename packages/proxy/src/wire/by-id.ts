import type { Id } from "@toolpipe/core/jsonrpc";

/** Open requests by their ids. As in the SDKs, a response with the id `"7"` also finds the request `7`. */
export class ById<Value extends { id: Id }> {
  readonly #values = new Map<Id, Value>();

  get size(): number {
    return this.#values.size;
  }

  /** Whether this very id is taken. */
  has(id: Id): boolean {
    return this.#values.has(id);
  }

  /** Whether a request is still open, and not merely another under its id. */
  holds(value: Value): boolean {
    return this.#values.get(value.id) === value;
  }

  add(value: Value): Value {
    this.#values.set(value.id, value);
    return value;
  }

  find(id: Id | undefined): Value | undefined {
    if (id === undefined) return undefined;
    return this.#values.get(id) ?? this.#values.get(typeof id === "string" ? Number(id) : String(id));
  }

  take(id: Id | undefined): Value | undefined {
    const value = this.find(id);
    if (value) this.#values.delete(value.id);
    return value;
  }

  /** A copy, so that requests may end while it is gone through. */
  list(): Value[] {
    return [...this.#values.values()];
  }
}
