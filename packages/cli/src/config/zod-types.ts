// Zod building blocks for the schemas of the config and of the user's settings.
import type { Rule } from "@toolpipe/core";
import { z } from "zod";
import { didYouMean } from "../nearest.js";
import type { KeyDescriptions } from "./descriptions.js";

/**
 * An object with these keys, all optional. An unknown key is an error that suggests the nearest known key.
 */
export function configObject<Shape extends z.ZodRawShape>(shape: Shape) {
  const keys = Object.keys(shape);
  const unknownKey = (key: string): string =>
    `unknown key "${key}"; ${keys.length > 0 ? didYouMean(key, keys) : "it takes no options"}`;
  return z
    .strictObject(shape, {
      error: (issue) =>
        issue.code === "unrecognized_keys" ? issue.keys.map(unknownKey).join("\n") : undefined,
    })
    .partial();
}

/**
 * Lets a number or a boolean also be given as a string, which is what it is when it comes from a variable.
 */
export function acceptingQuoted<Type extends z.ZodType>(type: Type) {
  const isScalar = (value: unknown): value is string =>
    typeof value === "string" && /^(?:true|false|(?:0|[1-9]\d*)(?:\.\d+)?)$/.test(value);
  return z.preprocess((value) => (isScalar(value) ? JSON.parse(value) : value), type);
}

/**
 * Converts a middleware's option rules to Zod types. Options that a file can't hold, such as functions, are
 * left out.
 */
export function fromRules(
  rules: Record<string, Rule>,
  descriptions: KeyDescriptions = {},
): Record<string, z.ZodType> {
  return Object.fromEntries(
    Object.entries(rules).flatMap(([key, { schema }]) =>
      schema ? [[key, described(fromJsonSchema(schema), descriptions[key])]] : [],
    ),
  );
}

/**
 * Converts JSON Schema to Zod, with this file's handling of unknown keys and of quoted numbers and booleans.
 * `descriptions` describes the keys of objects, at any depth.
 */
export function fromJsonSchema(
  schema: Record<string, unknown>,
  descriptions: KeyDescriptions = {},
): z.ZodType {
  const { type, properties, additionalProperties } = schema as Record<
    string,
    Record<string, never> | string | undefined
  >;
  if (typeof properties === "object") {
    return configObject(
      Object.fromEntries(
        Object.entries(properties).map(([key, each]) => [
          key,
          described(fromJsonSchema(each, descriptions), descriptions[key]),
        ]),
      ),
    );
  }
  if (typeof additionalProperties === "object")
    return z.record(z.string().min(1), fromJsonSchema(additionalProperties, descriptions));
  const plain = z.fromJSONSchema(schema);
  const takesBoolean = [schema, schema.anyOf]
    .flat()
    .some((arm) => (arm as typeof schema)?.type === "boolean");
  return type === "integer" || type === "number" || takesBoolean ? acceptingQuoted(plain) : plain;
}

export function described<Type extends z.ZodType>(type: Type, description: string | undefined): Type {
  return description ? type.describe(description) : type;
}
