import { mapSubschemas, someSchema } from "@toolpipe/core/internal";
import { jsonSize, omit } from "@toolpipe/core/kit";
import { asString, type Fields } from "../draft.js";
import { both, keepWider, keywordsOf } from "./combine.js";
import { isLocal, References } from "./references.js";

interface Reach {
  /** How often a part may stand within itself. */
  recursion: number;
  /** How many references may be followed within each other. */
  nesting: number;
}

/** Tried in turn, until the schema keeps to its size. A few references can stand for gigabytes. */
const REACHES: Reach[] = [
  ...[3, 2, 1].map((recursion) => ({ recursion, nesting: 32 })),
  ...[8, 4, 2, 1].map((nesting) => ({ recursion: 1, nesting })),
];
/** The copies may add this many bytes, and this many times the schema's own. */
const ROOM = { bytes: 65_536, times: 2 };

/** No copy is made below this many levels of schemas. */
const MAX_LEVEL = 64;

/** What is of use only to references. */
const TARGET_KEYWORDS = ["$defs", "definitions", "$id", "$anchor"];

/**
 * Puts a copy of its target in the place of each local `$ref`. Where a recursion ends, any value of the right type
 * fits, so the schema takes all that it took. One with no references and no `$id` comes back as it is.
 */
export function inlineReferences(schema: Fields): Fields {
  if (!someSchema(schema, ({ $ref, $id }) => ($ref ?? $id) !== undefined)) return schema;
  const references = new References(schema);
  const room = ROOM.bytes + ROOM.times * jsonSize(schema);
  for (const reach of REACHES) {
    const inlined = inline(schema, references, reach, room);
    if (inlined) return inlined;
  }
  return inline(schema, references, { recursion: 0, nesting: 0 }, room) as Fields;
}

/** `undefined` if the copies take more bytes than there is room for. */
function inline(root: Fields, references: References, reach: Reach, room: number): Fields | undefined {
  const stubs = new Set<Fields>();
  /** The targets that are being copied, from the outside in. */
  const open = [root];
  let left = room;

  function expand(part: Fields, level: number): Fields {
    // A header may be declared only once.
    const unwanted = open.length > 1 ? [...TARGET_KEYWORDS, "$schema", "x-mcp-header"] : TARGET_KEYWORDS;
    const own = mapSubschemas(unwanted.reduce(omit, part), (inner) => expand(inner, level + 1));
    const found = references.targetOf(part);
    if (found === undefined && !isLocal(part.$ref)) return own;
    const [target, beside] = [keywordsOf(found), omit(own, "$ref")];
    const depth = open.filter((each) => each === target).length;
    if (left < 0 || level > MAX_LEVEL || depth >= reach.recursion || open.length > reach.nesting) {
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
  return left < 0 ? undefined : keepWider(inlined, (part) => stubs.has(part));
}

function stubFor(beside: Fields, { type, nullable }: Fields, isRecursion: boolean): Fields {
  const note = isRecursion
    ? "[It has the same form as further out, to any depth.]"
    : "[Its form is left out, as the schema would be too large.]";
  const typed = type === undefined || nullable ? {} : { type };
  return { ...typed, ...beside, description: [asString(beside.description), note].filter(Boolean).join(" ") };
}

/** The schema with no reference but to a whole definition or the root, so that what is inside those may move or go. */
export function withoutDeepReferences(schema: Fields): Fields {
  const isDeep = ({ $ref }: Fields): boolean =>
    $ref !== undefined && !/^#(?:\/(?:\$defs|definitions)\/[^/]*)?$/.test(asString($ref) ?? "");
  return someSchema(schema, isDeep) ? inlineReferences(schema) : schema;
}
