import type { Tool } from "@toolpipe/core";
import { isTooDeep, literalAt, mapSchemas, rememberLiteral, someSchema } from "@toolpipe/core/internal";
import { isRecord, omit } from "@toolpipe/core/kit";
import { asNumber, type RawFields } from "../draft.js";
import { either, keywordsOf } from "../schema/combine.js";
import { inlineReferences } from "../schema/inline.js";
import { mergeProperties } from "../schema/merge-properties.js";
import { hasType, listAt, propertiesOf, requiredOf } from "../schema/read.js";
import { withNeutralTuples } from "../schema/tuples.js";
import { aliasOf, describedWithName } from "./alias.js";
import { flatten, hasRulesAtRoot, rulesInWords } from "./flatten.js";
import type { ListingNeeds } from "./needs.js";
import { withoutRefusedRules } from "./refused-rules.js";
import { withSingleTypes } from "./single-types.js";

const MAX_ARGUMENT_NAME = 64;
const ARGUMENT_NAME = /^[\w.-]{1,64}$/;
/**
 * The keywords, other than `properties` and `required`, that refer to arguments by name. They are removed
 * when an argument gets an alias.
 */
const KEYWORDS_WITH_NAMES = ["dependentRequired", "dependentSchemas", "dependencies", "propertyNames"];

/** A tool as `plainTool` has rewritten it. */
export interface PlainTool {
  /** The definition to give the model. It is the original object if nothing had to change. */
  tool: Tool;
  /** Maps the aliases in a call's arguments back to the server's argument names. */
  restore(args: Record<string, unknown>): Record<string, unknown>;
}

/**
 * Rewrites a tool's `inputSchema` to meet the needs of a host or a model provider. The tool keeps its name.
 * Rules that the schema can no longer express are stated in a description.
 *
 * The new schema accepts every call that the server's accepts (see `ListingNeeds.items` for the one
 * exception). It may accept more, and the server still validates. To keep that promise, a `oneOf` above a
 * loosened subschema becomes `anyOf`, and a `not` or an `if` above one is removed.
 *
 * @example
 * const { tool, restore } = plainTool(listed, { flatRoot: true, argumentNames: true });
 */
export function plainTool(tool: Tool, needs: ListingNeeds): PlainTool {
  const given: unknown = tool.inputSchema;
  if (!isRecord(given) || isTooDeep(given)) return { tool, restore: (args) => args };
  const hasRootRules = hasRulesAtRoot(given);
  let copy: RawFields | undefined;
  const inlined = (): RawFields =>
    (copy ??= someSchema(given, ({ $ref }) => $ref !== undefined) ? inlineReferences(given) : given);
  const names = needs.argumentNames ? namesIn(hasRootRules ? inlined() : given) : [];
  const aliases = new Map(
    names.filter((name) => !ARGUMENT_NAME.test(name)).map((name) => [name, aliasOf(name, MAX_ARGUMENT_NAME)]),
  );
  // Renaming an argument also flattens the root and inlines references, since subschemas would still use the
  // old name.
  const flattens = hasRootRules && (needs.flatRoot || aliases.size > 0);
  let schema = needs.inlineRefs || flattens || aliases.size > 0 ? inlined() : given;

  const rules = flattens ? rulesInWords(schema, (name) => aliases.get(name) ?? name) : [];
  if (flattens) schema = flatten(schema);
  if (aliases.size > 0) schema = withAliases(schema, aliases);
  if (needs.items) schema = mapSchemas(withNeutralTuples(schema), withItems);
  const loosened = withoutRefusedRules(schema, needs);
  rules.push(...loosened.rules);
  schema = needs.singleTypes ? withSingleTypes(loosened.schema) : loosened.schema;
  if (needs.properties && schema.properties === undefined) schema = { ...schema, properties: {} };

  const withRules = rules.length > 0 && {
    description: [tool.description ?? tool.title, rules.join(" ")].filter(Boolean).join("\n\n"),
  };
  const serversNames = new Map([...aliases].map(([name, alias]) => [alias, name]));
  return {
    tool: schema === given ? tool : { ...tool, ...withRules, inputSchema: schema as Tool["inputSchema"] },
    restore: (args) => renamed(args, serversNames),
  };
}

function namesIn(schema: RawFields): string[] {
  const { properties, required } = mergeProperties(schema);
  return [...properties.keys(), ...required];
}

/**
 * Renames the root's properties to their aliases. A required argument that gets an alias, but has no entry in
 * `properties`, is given one.
 */
function withAliases(schema: RawFields, aliases: Map<string, string>): RawFields {
  const required = requiredOf(schema);
  const unnamed = required.filter((name) => aliases.has(name)).map((name) => [name, {}]);
  const all: RawFields = { ...Object.fromEntries(unnamed), ...propertiesOf(schema) };
  const properties = Object.entries(all).map(([name, property]) => {
    const alias = aliases.get(name);
    if (alias === undefined) return [name, property];
    const description = describedWithName(keywordsOf(property).description, name, alias);
    return [alias, description === undefined ? property : { ...keywordsOf(property), description }];
  });
  // An alias may not match the patterns that the name did, so the rules that depend on them are removed.
  const byPatterns = schema.patternProperties
    ? ["patternProperties", "additionalProperties", "unevaluatedProperties"]
    : [];
  return {
    ...[...KEYWORDS_WITH_NAMES, ...byPatterns].reduce(omit, schema),
    properties: Object.fromEntries(properties),
    ...(required.length > 0 && { required: required.map((name) => aliases.get(name) ?? name) }),
  };
}

/** Gives an array schema a single object schema as `items`, if it lacks one. */
function withItems(part: RawFields): RawFields {
  if (!hasType(part, "array") || isRecord(part.items)) return part;
  if (part.items === false) return { ...part, items: {}, maxItems: 0 };
  const first = listAt(part, "prefixItems");
  const anyItem = first.length > 0 ? either(first) : {};
  // If a tuple's items all have the same schema, any further items are assumed to have it too.
  const coversAllItems = (asNumber(part.maxItems) ?? Infinity) <= first.length || anyItem.anyOf === undefined;
  return { ...part, items: coversAllItems && part.items === undefined ? anyItem : {} };
}

/**
 * Renames arguments by a map from alias to original name. If a call has an argument under both names, both
 * stay. The exact digits of large numbers move with their arguments.
 */
function renamed(args: RawFields, names: Map<string, string>): RawFields {
  const nameFor = (key: string): string => {
    const name = names.get(key);
    return name === undefined || Object.hasOwn(args, name) ? key : name;
  };
  const keys = Object.keys(args);
  if (keys.every((key) => nameFor(key) === key)) return args;
  const restored = Object.fromEntries(keys.map((key) => [nameFor(key), args[key]]));
  for (const key of keys) {
    const literal = literalAt(args, key);
    if (literal) rememberLiteral(restored, nameFor(key), literal, false);
  }
  return restored;
}
