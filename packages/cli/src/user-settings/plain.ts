// Most settings have only switches and middleware, all as they should be. Those are read without the parser that knows
// places and without the schema, whose libraries would take as long to load as the rest of the proxy. Whatever is in
// doubt here is left to those two.

import { parseJson } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import stripJsonComments from "strip-json-comments";
import type { OptionRules } from "../config/option-rules.js";
import { MIDDLEWARE_NAMES } from "../proxy/usable.js";
import type { UserSettings } from "./schema.js";

/** The value of a text with comments; `undefined` if it has a fault, a variable or a key that is there twice. */
export function plainValueOf(text: string): unknown {
  const json = stripJsonComments(text.replaceAll("\r", "\n"), { trailingCommas: true });
  const value = parseJson(json);
  const keysIn = (each = ""): number =>
    (each.match(/"(?:[^"\\]|\\.)*"\s*:?/g) ?? []).filter((token) => token.endsWith(":")).length;
  const again = JSON.stringify(value);
  return keysIn(json) === keysIn(again) && !again?.includes("${") ? value : undefined;
}

/** The general settings, and each server's own. */
export function partsOf(value: unknown): unknown[] {
  return [value, ...(isRecord(value) && isRecord(value.servers) ? Object.values(value.servers) : [])];
}

const SWITCHES = ["log", "record", "verbose", "aliases"];

/** Whether the schema would take these settings as they are. */
export function isPlain(value: unknown, rules: OptionRules): value is UserSettings {
  const isName = (name: unknown): boolean => MIDDLEWARE_NAMES.includes(name as string);
  const takes = ([name, options]: [string, unknown]): boolean =>
    !!rules[name] &&
    name !== "metaTools" &&
    isRecord(options) &&
    Object.entries(options).every(([key, each]) => rules[name]?.[key]?.schema && rules[name][key].test(each));
  const isUse = (item: unknown): boolean =>
    isName(item) || (isRecord(item) && Object.entries(item).every(takes));
  return partsOf(value).every(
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
