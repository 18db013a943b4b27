import type { Tool } from "@toolpipe/core";
import { isTooDeep, literalAt, mapSchemas, rememberLiteral, someSchema } from "@toolpipe/core/internal";
import { isRecord, omit } from "@toolpipe/core/kit";
import { asNumber, type Fields } from "../draft.js";
import { either, keywordsOf } from "../schema/combine.js";
import { formOf } from "../schema/form.js";
import { inlineReferences } from "../schema/inline.js";
import { hasType, listAt, propertiesOf, requiredOf } from "../schema/read.js";
import { withNeutralTuples } from "../schema/tuples.js";
import { aliasOf, describedWithName } from "./alias.js";
import { flatten, hasRulesAtRoot, rulesInWords } from "./flatten.js";
import type { ListingNeeds } from "./needs.js";
import { withoutRefusedRules } from "./refused-rules.js";
import { withSingleTypes } from "./single-types.js";

const MAX_ARGUMENT_NAME = 64;
const ARGUMENT_NAME = /^[\w.-]{1,64}$/;
/** The keywords beside `properties` and `required` that go by the names of arguments. */
const BY_NAMES = ["dependentRequired", "dependentSchemas", "dependencies", "propertyNames"];

export interface PlainTool {
  /** The definition to give the model: the tool itself if nothing had to change. */
  tool: Tool;
  /** The arguments of a call of that definition, under the server's names. */
  restore(args: Record<string, unknown>): Record<string, unknown>;
}

/**
 * Gives a tool an `inputSchema` that meets a reader's needs, and that takes each call which the server's takes. The
 * tool keeps its name. What the schema can no longer say is told in the description.
 *
 * @example
 * const { tool, restore } = plainTool(listed, { flatRoot: true, argumentNames: true });
 */
export function plainTool(tool: Tool, needs: ListingNeeds): PlainTool {
  const given: unknown = tool.inputSchema;
  if (!isRecord(given) || isTooDeep(given)) return { tool, restore: (args) => args };
  const isNested = hasRulesAtRoot(given);
  let copy: Fields | undefined;
  const inlined = (): Fields =>
    (copy ??= someSchema(given, ({ $ref }) => $ref !== undefined) ? inlineReferences(given) : given);
  const names = needs.argumentNames ? namesIn(isNested ? inlined() : given) : [];
  const aliases = new Map(
    names.filter((name) => !ARGUMENT_NAME.test(name)).map((name) => [name, aliasOf(name, MAX_ARGUMENT_NAME)]),
  );
  // Arms and references would go on using the old names.
  const flattens = isNested && (needs.flatRoot || aliases.size > 0);
  let schema = needs.inlineRefs || flattens || aliases.size > 0 ? inlined() : given;

  const rules = flattens ? rulesInWords(schema, (name) => aliases.get(name) ?? name) : [];
  if (flattens) schema = flatten(schema);
  if (aliases.size > 0) schema = withAliases(schema, aliases);
  if (needs.items) schema = mapSchemas(withNeutralTuples(schema), withItems);
  const loosened = withoutRefusedRules(schema, needs);
  rules.push(...loosened.rules);
  schema = needs.singleTypes ? withSingleTypes(loosened.schema) : loosened.schema;
  if (needs.properties && schema.properties === undefined) schema = { ...schema, properties: {} };

  const told = rules.length > 0 && {
    description: [tool.description ?? tool.title, rules.join(" ")].filter(Boolean).join("\n\n"),
  };
  const serversNames = new Map([...aliases].map(([name, alias]) => [alias, name]));
  return {
    tool: schema === given ? tool : { ...tool, ...told, inputSchema: schema as Tool["inputSchema"] },
    restore: (args) => renamed(args, serversNames),
  };
}

function namesIn(schema: Fields): string[] {
  const { properties, required } = formOf(schema);
  return [...properties.keys(), ...required];
}

function withAliases(schema: Fields, aliases: Map<string, string>): Fields {
  const required = requiredOf(schema);
  const unnamed = required.filter((name) => aliases.has(name)).map((name) => [name, {}]);
  const all: Fields = { ...Object.fromEntries(unnamed), ...propertiesOf(schema) };
  const properties = Object.entries(all).map(([name, property]) => {
    const alias = aliases.get(name);
    if (alias === undefined) return [name, property];
    const description = describedWithName(keywordsOf(property).description, name, alias);
    return [alias, description === undefined ? property : { ...keywordsOf(property), description }];
  });
  const byPatterns = schema.patternProperties
    ? ["patternProperties", "additionalProperties", "unevaluatedProperties"]
    : [];
  return {
    ...[...BY_NAMES, ...byPatterns].reduce(omit, schema),
    properties: Object.fromEntries(properties),
    ...(required.length > 0 && { required: required.map((name) => aliases.get(name) ?? name) }),
  };
}

function withItems(part: Fields): Fields {
  if (!hasType(part, "array") || isRecord(part.items)) return part;
  if (part.items === false) return { ...part, items: {}, maxItems: 0 };
  const first = listAt(part, "prefixItems");
  const anyItem = first.length > 0 ? either(first) : {};
  // A tuple of one kind of item is taken to go on with that kind.
  const speaksForAll = (asNumber(part.maxItems) ?? Infinity) <= first.length || anyItem.anyOf === undefined;
  return { ...part, items: speaksForAll && part.items === undefined ? anyItem : {} };
}

/** An argument that is given under both names keeps both. */
function renamed(args: Fields, names: Map<string, string>): Fields {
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
