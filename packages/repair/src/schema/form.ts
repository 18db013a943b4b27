import { isRecord } from "@toolpipe/core/kit";
import type { Fields } from "../draft.js";
import { both, either, keywordsOf, takesAnything } from "./combine.js";
import { hasType, listAt, propertiesOf, requiredOf } from "./read.js";

/** What a schema says of an object's members, with its combinators worked in. Each object that fits the schema fits this. */
export interface Form {
  properties: Map<string, Fields>;
  required: Set<string>;
  /** For the members that it doesn't name. */
  others: Fields | false;
}

/**
 * Where one arm of a union names a property and another is silent on it, any value fits. With `namesDecide`, it has to
 * be what the arms that name it say. References have to be inlined before.
 */
export function formOf(schema: Fields, namesDecide = false): Form {
  const { patternProperties, additionalProperties } = schema;
  const own: Form = {
    properties: new Map(Object.entries(propertiesOf(schema)).map(([name, each]) => [name, keywordsOf(each)])),
    required: new Set(requiredOf(schema)),
    others: patternProperties ? {} : additionalProperties !== false && keywordsOf(additionalProperties),
  };
  const formsOf = (arms: Fields[]): Form[] => arms.map((arm) => formOf(arm, namesDecide));
  const branches = schema.if === undefined ? [] : [schema.then, schema.else];
  const unions = [listAt(schema, "anyOf"), listAt(schema, "oneOf"), branches]
    .map(objectArms)
    .filter((arms) => arms.length > 0)
    .map((arms) => anyOf(formsOf(arms), namesDecide));
  return allOf([own, ...formsOf(objectArms(listAt(schema, "allOf"))), ...unions]);
}

/** The arms that an object can fit. */
export function objectArms(arms: unknown[]): Fields[] {
  return arms
    .filter((arm) => arm !== false && (!isRecord(arm) || arm.type === undefined || hasType(arm, "object")))
    .map(keywordsOf);
}

function allOf(forms: Form[]): Form {
  const properties = new Map<string, Fields>();
  for (const [name, schema] of forms.flatMap((form) => [...form.properties])) {
    const known = properties.get(name);
    const addsNothing = known?.type !== undefined && listAt(schema, "anyOf").some(takesAnything);
    if (!addsNothing) properties.set(name, known ? both(known, schema) : schema);
  }
  return {
    properties,
    required: new Set(forms.flatMap(({ required }) => [...required])),
    others: forms.find(({ others }) => !takesAnything(others))?.others ?? {},
  };
}

function anyOf(forms: Form[], namesDecide: boolean): Form {
  const named = new Map<string, Fields[]>();
  for (const [name, schema] of forms.flatMap((form) => [...form.properties])) {
    if (!named.get(name)?.push(schema)) named.set(name, [schema]);
  }
  const open = forms.filter(({ others }) => others);
  const unnamed = open.length > 0 && either(open.map(({ others }) => others));
  const isSilentOn = (name: string): boolean =>
    !namesDecide && open.some(({ properties }) => !properties.has(name));
  return {
    properties: new Map(
      [...named].map(([name, schemas]) => [name, either(isSilentOn(name) ? [...schemas, unnamed] : schemas)]),
    ),
    required: new Set(
      [...(forms[0]?.required ?? [])].filter((name) => forms.every(({ required }) => required.has(name))),
    ),
    others: unnamed,
  };
}
