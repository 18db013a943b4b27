// A fast path for reading the settings. Most files have only booleans and built-in middleware, and are valid.
// Such files are read without jsonc-parser and Zod, which would take as long to load as the rest of the proxy.
// Any file that is in doubt here goes to the full parser and schema.

import { parseJson } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import stripJsonComments from "strip-json-comments";
import type { OptionRules } from "../config/option-rules.js";
import { MIDDLEWARE_NAMES } from "../proxy/built-in-middleware.js";
import type { UserSettings } from "./schema.js";

/** Parses JSON with comments. Returns `undefined` if it has a syntax error, a variable or a repeated key. */
export function plainValueOf(text: string): unknown {
  const json = stripJsonComments(text.replaceAll("\r", "\n"), { trailingCommas: true });
  const value = parseJson(json);
  // Parsing drops a repeated key, so the keys are counted before and after.
  const keysIn = (each = ""): number =>
    (each.match(/"(?:[^"\\]|\\.)*"\s*:?/g) ?? []).filter((token) => token.endsWith(":")).length;
  const again = JSON.stringify(value);
  return keysIn(json) === keysIn(again) && !again?.includes("${") ? value : undefined;
}

/** Returns the top-level settings, followed by the section of each server. */
export function sectionsOf(value: unknown): unknown[] {
  return [value, ...(isRecord(value) && isRecord(value.servers) ? Object.values(value.servers) : [])];
}

const SWITCHES = ["log", "record", "verbose", "aliases"];

/** Whether the settings are simple enough to be sure that the schema would accept them unchanged. */
export function isPlain(value: unknown, rules: OptionRules): value is UserSettings {
  const isName = (name: unknown): boolean => MIDDLEWARE_NAMES.includes(name as string);
  const takes = ([name, options]: [string, unknown]): boolean =>
    !!rules[name] &&
    name !== "metaTools" &&
    isRecord(options) &&
    Object.entries(options).every(([key, each]) => rules[name]?.[key]?.schema && rules[name][key].test(each));
  const isUse = (item: unknown): boolean =>
    isName(item) || (isRecord(item) && Object.entries(item).every(takes));
  // Section 0 is the top level, and the others are servers' sections.
  return sectionsOf(value).every(
    (part, index) =>
      isRecord(part) &&
      Object.entries(part).every(([key, each]) => {
        if (key === "use") return Array.isArray(each) && each.every(isUse);
        if (key === "without") return index > 0 && Array.isArray(each) && each.every(isName);
        if (key === "$schema") return index === 0 && typeof each === "string";
        if (key === "servers") return index === 0 && isRecord(each) && !Object.hasOwn(each, "");
        return SWITCHES.includes(key) && typeof each === "boolean";
      }),
  );
}
