import { RecentMap, tryOr } from "@toolpipe/core/internal";
import type { Ajv } from "ajv";
import type { Fields } from "../draft.js";
import { References } from "./references.js";

export type Dialect = "draft-07" | "2020-12";
/** Gives `undefined` where it can't be told: a reference may lead back to itself, and a pattern run out of stack. */
export type Validator = (value: unknown) => boolean | undefined;
type Interpreter = (schema: Fields, part: Fields) => Validator;

const MAX_COMPILED = 1024;
const ROOT = "toolpipe-root";

/** One schema, whose parts are compiled as the SDKs would, each when it is first needed. */
export class Checker {
  /** The schema that the parts have to be taken from. */
  readonly schema: Fields;
  readonly #engineFor: (dialect: Dialect) => Ajv;
  readonly #interpret: Interpreter | undefined;
  readonly #engines = new Map<Dialect, Ajv>();
  readonly #validators = new Map<Fields, Validator | undefined>();
  #references: References | undefined;

  constructor(schema: Fields, engineFor: (dialect: Dialect) => Ajv, interpret?: Interpreter) {
    this.schema = schema;
    this.#engineFor = engineFor;
    this.#interpret = interpret;
  }

  get references(): References {
    this.#references ??= new References(this.schema);
    return this.#references;
  }

  /** `undefined` if the part can't be compiled. */
  validatorOf(part = this.schema): Validator | undefined {
    if (!this.#validators.has(part)) {
      let compiled = this.#compile(part, dialectOf(this.schema));
      // A schema that names no dialect may be of the older one.
      if (compiled instanceof Error) compiled = this.#compile(part, "draft-07");
      if (compiled instanceof EvalError && this.#interpret) compiled = this.#interpret(this.schema, part);
      this.#validators.set(part, compiled instanceof Error ? undefined : compiled);
    }
    return this.#validators.get(part);
  }

  /** Whether a reader of this dialect fails to compile the schema. On a runtime that compiles no code, that isn't known. */
  failsIn(dialect: Dialect): boolean {
    const compiled = this.#compile(this.schema, dialect);
    return compiled instanceof Error && !(compiled instanceof EvalError);
  }

  #compile(part: Fields, dialect: Dialect): Validator | Error {
    try {
      // An engine of its own, since two servers may use one `$id`.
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

export function dialectOf({ $schema }: Fields): Dialect {
  return /draft-0\d|2019-09/.test(String($schema)) ? "draft-07" : "2020-12";
}

const byObject = new WeakMap<Fields, Promise<Checker>>();
/** A stateless server lists its schemas anew for each call. */
const byText = new RecentMap<string, Promise<Checker>>(MAX_COMPILED);

export function checkerFor(schema: Fields): Promise<Checker> {
  let checker = byObject.get(schema);
  if (checker) return checker;
  const text = JSON.stringify(schema);
  checker = byText.get(text) ?? load(schema);
  byText.set(text, checker);
  byObject.set(schema, checker);
  return checker;
}

/** Ajv takes long to load, so it is loaded for the first schema that is needed. */
async function load(schema: Fields): Promise<Checker> {
  const [{ Ajv }, { Ajv2020 }, formats, interpreter] = await Promise.all([
    import("ajv"),
    import("ajv/dist/2020.js"),
    import("ajv-formats"),
    compilesCode() ? undefined : import("./interpreter.js"),
  ]);
  return new Checker(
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
