// Compiles JSON Schemas with Ajv, as the SDKs do, to predict whether a schema or a value will be accepted.

import { RecentMap, tryOr } from "@toolpipe/core/internal";
import type { Ajv } from "ajv";
import type { RawFields } from "../draft.js";
import { SchemaRefIndex } from "./references.js";

export type Dialect = "draft-07" | "2020-12";
/**
 * Returns whether a value fits, or `undefined` if validation throws. A circular reference or a pattern can
 * overflow the stack.
 */
export type Validator = (value: unknown) => boolean | undefined;
type Interpreter = (schema: RawFields, part: RawFields) => Validator;

const MAX_COMPILED = 1024;
const ROOT = "toolpipe-root";

/**
 * Provides validators for one schema and its subschemas ("parts"). Each is compiled when it is first needed.
 */
export class SchemaChecker {
  /** The root schema. Subschemas are looked up by identity, so they must be taken from this object. */
  readonly schema: RawFields;
  readonly #engineFor: (dialect: Dialect) => Ajv;
  readonly #interpret: Interpreter | undefined;
  readonly #engines = new Map<Dialect, Ajv>();
  readonly #validators = new Map<RawFields, Validator | undefined>();
  #references: SchemaRefIndex | undefined;

  constructor(schema: RawFields, engineFor: (dialect: Dialect) => Ajv, interpret?: Interpreter) {
    this.schema = schema;
    this.#engineFor = engineFor;
    this.#interpret = interpret;
  }

  get references(): SchemaRefIndex {
    this.#references ??= new SchemaRefIndex(this.schema);
    return this.#references;
  }

  /** The validator for a subschema, by default the root. Returns `undefined` if it can't be compiled. */
  validatorOf(part = this.schema): Validator | undefined {
    if (!this.#validators.has(part)) {
      let compiled = this.#compile(part, dialectOf(this.schema));
      // A schema that doesn't compile may have been written for draft-07 without saying so.
      if (compiled instanceof Error) compiled = this.#compile(part, "draft-07");
      // An `EvalError` means that the runtime forbids generated code.
      if (compiled instanceof EvalError && this.#interpret) compiled = this.#interpret(this.schema, part);
      this.#validators.set(part, compiled instanceof Error ? undefined : compiled);
    }
    return this.#validators.get(part);
  }

  /**
   * Whether a validator for this dialect fails to compile the schema. On a runtime that forbids generated
   * code this can't be known, and the result is `false`.
   */
  failsIn(dialect: Dialect): boolean {
    const compiled = this.#compile(this.schema, dialect);
    return compiled instanceof Error && !(compiled instanceof EvalError);
  }

  #compile(part: RawFields, dialect: Dialect): Validator | Error {
    try {
      // Each schema gets its own Ajv instance, since two servers may use the same `$id`.
      // With `$async`, Ajv would return a promise instead of a boolean.
      const engine =
        this.#engines.get(dialect) ??
        this.#engineFor(dialect).addSchema({ ...this.schema, $async: undefined }, ROOT);
      this.#engines.set(dialect, engine);
      const steps = part === this.schema ? undefined : this.references.pointerTo(part)?.split("/");
      const validate = engine.getSchema(steps ? `${ROOT}#${steps.map(encodeURIComponent).join("/")}` : ROOT);
      return validate
        ? (value) => tryOr(() => validate(value) === true, undefined)
        : new Error("The part was not found");
    } catch (error) {
      return error as Error;
    }
  }
}

/** The dialect to compile a schema in. 2019-09 counts as draft-07, because it writes tuples the same way. */
export function dialectOf({ $schema }: RawFields): Dialect {
  return /draft-0\d|2019-09/.test(String($schema)) ? "draft-07" : "2020-12";
}

const byObject = new WeakMap<RawFields, Promise<SchemaChecker>>();
/**
 * A second cache, keyed by the schema's JSON, because a stateless server creates new schema objects for each
 * call.
 */
const byText = new RecentMap<string, Promise<SchemaChecker>>(MAX_COMPILED);

export function checkerFor(schema: RawFields): Promise<SchemaChecker> {
  let checker = byObject.get(schema);
  if (checker) return checker;
  const text = JSON.stringify(schema);
  checker = byText.get(text) ?? load(schema);
  byText.set(text, checker);
  byObject.set(schema, checker);
  return checker;
}

/** Ajv is slow to load, so it is imported only when the first schema has to be compiled. */
async function load(schema: RawFields): Promise<SchemaChecker> {
  const [{ Ajv }, { Ajv2020 }, formats, interpreter] = await Promise.all([
    import("ajv"),
    import("ajv/dist/2020.js"),
    import("ajv-formats"),
    compilesCode() ? undefined : import("./interpreter.js"),
  ]);
  return new SchemaChecker(
    schema,
    (dialect) => {
      const Engine = dialect === "draft-07" ? Ajv : Ajv2020;
      const engine = new Engine({ strict: false, validateSchema: false, meta: false, logger: false });
      formats.default.default(engine);
      return engine;
    },
    interpreter?.interpret,
  );
}

function compilesCode(): boolean {
  return tryOr(() => !!new Function(""), false);
}
