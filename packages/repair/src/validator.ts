import type { Fields } from "./draft.js";

export type Validator = (value: unknown) => boolean;

const MAX_COMPILED = 256;
const byObject = new WeakMap<Fields, Promise<Validator | undefined>>();
/** A stateless server lists its schemas anew for each call. */
const byText = new Map<string, Promise<Validator | undefined>>();

/** A schema's validator, as the SDKs make it; `undefined` if it can't be compiled. */
export function validatorFor(schema: Fields): Promise<Validator | undefined> {
  let validator = byObject.get(schema);
  if (validator) return validator;
  const text = JSON.stringify(schema);
  validator = byText.get(text) ?? compile(schema);
  if (byText.size >= MAX_COMPILED) byText.clear();
  byText.set(text, validator);
  byObject.set(schema, validator);
  return validator;
}

/** Ajv takes long to load, so it is loaded for the first tool that has a schema. */
async function compile(schema: Fields): Promise<Validator | undefined> {
  const [{ Ajv }, { Ajv2020 }, formats] = await Promise.all([
    import("ajv"),
    import("ajv/dist/2020.js"),
    import("ajv-formats"),
  ]);
  const isDraft7 = /draft-0[4-7]/.test(String(schema.$schema));
  for (const Engine of isDraft7 ? [Ajv] : [Ajv2020, Ajv]) {
    try {
      // An engine of its own, since two servers may use one `$id`.
      const ajv = new Engine({ strict: false, validateSchema: false, meta: false, logger: false });
      formats.default.default(ajv);
      const validate = ajv.compile({ ...schema, $async: undefined });
      return (value) => validate(value);
    } catch {
      // It may be of the next engine's dialect.
    }
  }
  return undefined;
}
