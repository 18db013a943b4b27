// Works out which properties an object may have when its schema spreads them over `allOf`, `anyOf`, `oneOf`
// or `if`. This is how a union at the root of an `inputSchema` becomes a plain list of arguments. An "arm" is
// one subschema of such a keyword.

import { isRecord } from "@toolpipe/core/kit";
import type { RawFields } from "../draft.js";
import { acceptsAnything, both, either, keywordsOf } from "./combine.js";
import { hasType, listAt, propertiesOf, requiredOf } from "./read.js";

/**
 * A schema's rules for an object's properties, merged from all its arms. Every object that fits the schema
 * fits these rules.
 */
export interface MergedProperties {
  properties: Map<string, RawFields>;
  required: Set<string>;
  /** The schema for properties that are not named, or `false` if none are allowed. */
  others: RawFields | false;
}

/**
 * Merges a schema's own properties with those of its arms. References must already be inlined.
 *
 * If one arm of a union names a property and another allows it without naming it, the merged property also
 * accepts what that other arm allows, which is usually any value. With `ignoresSilentArms`, only the arms
 * that name the property count, so the result may be stricter than the schema.
 */
export function mergeProperties(schema: RawFields, ignoresSilentArms = false): MergedProperties {
  const { patternProperties, additionalProperties } = schema;
  const own: MergedProperties = {
    properties: new Map(Object.entries(propertiesOf(schema)).map(([name, each]) => [name, keywordsOf(each)])),
    required: new Set(requiredOf(schema)),
    others: patternProperties ? {} : additionalProperties !== false && keywordsOf(additionalProperties),
  };
  const mergeEach = (arms: RawFields[]): MergedProperties[] =>
    arms.map((arm) => mergeProperties(arm, ignoresSilentArms));
  const branches = schema.if === undefined ? [] : [schema.then, schema.else];
  const unions = [listAt(schema, "anyOf"), listAt(schema, "oneOf"), branches]
    .map(objectArms)
    .filter((arms) => arms.length > 0)
    .map((arms) => mergeAnyOf(mergeEach(arms), ignoresSilentArms));
  return mergeAllOf([own, ...mergeEach(objectArms(listAt(schema, "allOf"))), ...unions]);
}

/** The arms that an object can fit, which excludes those for other types. */
export function objectArms(arms: unknown[]): RawFields[] {
  return arms
    .filter((arm) => arm !== false && (!isRecord(arm) || arm.type === undefined || hasType(arm, "object")))
    .map(keywordsOf);
}

function mergeAllOf(arms: MergedProperties[]): MergedProperties {
  const properties = new Map<string, RawFields>();
  for (const [name, schema] of arms.flatMap((arm) => [...arm.properties])) {
    const known = properties.get(name);
    // A union with an arm that accepts anything adds no rule to a property that already has a type.
    const addsNothing = known?.type !== undefined && listAt(schema, "anyOf").some(acceptsAnything);
    if (!addsNothing) properties.set(name, known ? both(known, schema) : schema);
  }
  return {
    properties,
    required: new Set(arms.flatMap(({ required }) => [...required])),
    others: arms.find(({ others }) => !acceptsAnything(others))?.others ?? {},
  };
}

function mergeAnyOf(arms: MergedProperties[], ignoresSilentArms: boolean): MergedProperties {
  const named = new Map<string, RawFields[]>();
  for (const [name, schema] of arms.flatMap((arm) => [...arm.properties])) {
    if (!named.get(name)?.push(schema)) named.set(name, [schema]);
  }
  // The arms that allow properties which they don't name.
  const open = arms.filter(({ others }) => others);
  const unnamed = open.length > 0 && either(open.map(({ others }) => others));
  const isSilentOn = (name: string): boolean =>
    !ignoresSilentArms && open.some(({ properties }) => !properties.has(name));
  return {
    properties: new Map(
      [...named].map(([name, schemas]) => [name, either(isSilentOn(name) ? [...schemas, unnamed] : schemas)]),
    ),
    required: new Set(
      [...(arms[0]?.required ?? [])].filter((name) => arms.every(({ required }) => required.has(name))),
    ),
    others: unnamed,
  };
}
