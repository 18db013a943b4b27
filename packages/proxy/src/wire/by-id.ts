import type { Id } from "@toolpipe/core/jsonrpc";

/**
 * Pending requests, by their JSON-RPC ids. As in the SDKs, `find` and `take` also match the id `"7"` with the
 * request `7`, and the reverse.
 */
export class RequestsById<Value extends { id: Id }> {
  readonly #values = new Map<Id, Value>();

  get size(): number {
    return this.#values.size;
  }

  /** Whether exactly this id is in use, with no conversion between string and number. */
  has(id: Id): boolean {
    return this.#values.has(id);
  }

  /** Whether this very request is still pending, and not a later request that reuses its id. */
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

  /** Finds a request and removes it. */
  take(id: Id | undefined): Value | undefined {
    const value = this.find(id);
    if (value) this.#values.delete(value.id);
    return value;
  }

  /** Returns a copy, so that requests can be removed while the caller iterates. */
  list(): Value[] {
    return [...this.#values.values()];
  }
}
