// The fallback validator. Ajv compiles a schema to code with `new Function`, which Cloudflare Workers forbid.
// On such a runtime the schema is interpreted with `@cfworker/json-schema`, the library that SDK v2 uses
// there.

import { dereference, type Schema, validate } from "@cfworker/json-schema";
import type { RawFields } from "../draft.js";

/**
 * Returns a validator for `part`, which is `schema` or one of its subschemas. A value that can't be judged
 * passes, so that it is left as it is.
 */
export function interpret(schema: RawFields, part: RawFields): (value: unknown) => boolean {
  // The library mutates the schema, so it gets a copy. Cloning both in one call keeps the subschema inside
  // the cloned root.
  const [whole, own] = structuredClone([schema, part]) as [Schema, Schema];
  let references: ReturnType<typeof dereference> | undefined;
  return (value) => {
    if (value === undefined) return false;
    try {
      references ??= dereference(whole);
      // The library accepts only JSON values, and a handler's result may have a property that is `undefined`.
      return validate(JSON.parse(JSON.stringify(value)), own, "2020-12", references).valid;
    } catch {
      return true;
    }
  };
}
