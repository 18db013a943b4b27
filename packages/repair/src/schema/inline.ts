// Replaces the `$ref`s in a JSON Schema with copies of their targets. Some hosts and model providers can't
// follow references, and other rewrites need a schema without them.

import { mapSubschemas, someSchema } from "@toolpipe/core/internal";
import { jsonSize, omit } from "@toolpipe/core/kit";
import { asString, type RawFields } from "../draft.js";
import { both, keywordsOf, withoutNarrowingRules } from "./combine.js";
import { isLocal, SchemaRefIndex } from "./references.js";

interface InliningLimits {
  /** How many levels deep a subschema may be copied inside itself. */
  recursion: number;
  /** How many references may be expanded one inside another. */
  nesting: number;
}

/**
 * The limits to try in turn, until the copies fit in `MAX_GROWTH`. A few nested references can expand to
 * gigabytes.
 */
const LIMITS_TO_TRY: InliningLimits[] = [
  ...[3, 2, 1].map((recursion) => ({ recursion, nesting: 32 })),
  ...[8, 4, 2, 1].map((nesting) => ({ recursion: 1, nesting })),
];
/** The copies may add this many bytes, plus this multiple of the schema's own size. */
const MAX_GROWTH = { bytes: 65_536, times: 2 };

/** A reference is not expanded below this many levels of subschemas. */
const MAX_LEVEL = 64;

/** The keywords that only serve as targets of references, and are removed once those are inlined. */
const TARGET_KEYWORDS = ["$defs", "definitions", "$id", "$anchor"];

/**
 * Replaces each local `$ref` with a copy of its target, and removes definitions and ids. Where a limit stops
 * the copying, any value of the target's type fits, so the schema accepts every value that it accepted
 * before. A schema with no `$ref` and no `$id` is returned as the same object.
 */
export function inlineReferences(schema: RawFields): RawFields {
  if (!someSchema(schema, ({ $ref, $id }) => ($ref ?? $id) !== undefined)) return schema;
  const references = new SchemaRefIndex(schema);
  const room = MAX_GROWTH.bytes + MAX_GROWTH.times * jsonSize(schema);
  for (const limits of LIMITS_TO_TRY) {
    const inlined = inline(schema, references, limits, room);
    if (inlined) return inlined;
  }
  // With limits of 0 nothing is copied, so this always fits.
  return inline(schema, references, { recursion: 0, nesting: 0 }, room) as RawFields;
}

/** Inlines within the given limits. Returns `undefined` if the copies need more than `room` bytes. */
function inline(
  root: RawFields,
  references: SchemaRefIndex,
  limits: InliningLimits,
  room: number,
): RawFields | undefined {
  const stubs = new Set<RawFields>();
  /** The targets that are being copied, outermost first. */
  const open = [root];
  let left = room;

  function expand(part: RawFields, level: number): RawFields {
    // A copy loses its `x-mcp-header`, because each header may be declared only once.
    const unwanted = open.length > 1 ? [...TARGET_KEYWORDS, "$schema", "x-mcp-header"] : TARGET_KEYWORDS;
    const own = mapSubschemas(unwanted.reduce(omit, part), (inner) => expand(inner, level + 1));
    const found = references.targetOf(part);
    // A local reference with no target is treated as one to a schema that accepts anything.
    if (found === undefined && !isLocal(part.$ref)) return own;
    // `beside` has the keywords that are next to the `$ref`.
    const [target, beside] = [keywordsOf(found), omit(own, "$ref")];
    const depth = open.filter((each) => each === target).length;
    if (left < 0 || level > MAX_LEVEL || depth >= limits.recursion || open.length > limits.nesting) {
      const stub = stubFor(beside, target, depth > 0);
      stubs.add(stub);
      return stub;
    }
    left -= jsonSize(TARGET_KEYWORDS.reduce(omit, target));
    open.push(target);
    const copy = expand(target, level);
    open.pop();
    const merged = both(beside, copy);
    if (stubs.has(copy)) stubs.add(merged);
    return merged;
  }

  const inlined = expand(root, 0);
  return left < 0 ? undefined : withoutNarrowingRules(inlined, (part) => stubs.has(part));
}

/**
 * The schema for a reference that is not expanded: only the target's type, and a description that explains
 * why.
 */
function stubFor(beside: RawFields, { type, nullable }: RawFields, isRecursion: boolean): RawFields {
  const note = isRecursion
    ? "[It has the same form as further out, to any depth.]"
    : "[Its form is left out, as the schema would be too large.]";
  // With OpenAPI's `nullable`, the type alone would reject `null`.
  const typed = type === undefined || nullable ? {} : { type };
  return { ...typed, ...beside, description: [asString(beside.description), note].filter(Boolean).join(" ") };
}

/**
 * Inlines all references if any of them points elsewhere than at the root or a whole definition. Afterwards,
 * subschemas can be moved or removed without breaking a reference.
 */
export function withoutDeepReferences(schema: RawFields): RawFields {
  const isDeep = ({ $ref }: RawFields): boolean =>
    $ref !== undefined && !/^#(?:\/(?:\$defs|definitions)\/[^/]*)?$/.test(asString($ref) ?? "");
  return someSchema(schema, isDeep) ? inlineReferences(schema) : schema;
}
