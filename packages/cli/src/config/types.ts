// The types of the values in a config file.
import type { Rule } from "@toolpipe/core";
import { z } from "zod";
import { didYouMean } from "../nearest.js";

/** An object with these keys, none of them required. An unknown key is an error that names the nearest known one. */
export function options<Shape extends z.ZodRawShape>(shape: Shape) {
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

/** A number or a switch, which may also come in quotes or from a variable. */
export function quoted<Type extends z.ZodType>(type: Type) {
  const isScalar = (value: unknown): value is string =>
    typeof value === "string" && /^(?:true|false|(?:0|[1-9]\d*)(?:\.\d+)?)$/.test(value);
  return z.preprocess((value) => (isScalar(value) ? JSON.parse(value) : value), type);
}

/** The options of a middleware that a file can hold. */
export function fromRules(rules: Record<string, Rule>): Record<string, z.ZodType> {
  return Object.fromEntries(
    Object.entries(rules).flatMap(([key, { schema }]) => (schema ? [[key, fromJsonSchema(schema)]] : [])),
  );
}

export function fromJsonSchema(schema: Record<string, unknown>): z.ZodType {
  const { type, properties, additionalProperties } = schema as Record<
    string,
    Record<string, never> | string | undefined
  >;
  if (typeof properties === "object") {
    return options(
      Object.fromEntries(Object.entries(properties).map(([key, each]) => [key, fromJsonSchema(each)])),
    );
  }
  if (typeof additionalProperties === "object")
    return z.record(z.string().min(1), fromJsonSchema(additionalProperties));
  const plain = z.fromJSONSchema(schema);
  const takesBoolean = [schema, schema.anyOf]
    .flat()
    .some((arm) => (arm as typeof schema)?.type === "boolean");
  return type === "integer" || type === "number" || takesBoolean ? quoted(plain) : plain;
}
