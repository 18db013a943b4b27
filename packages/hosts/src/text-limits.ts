import type { Tool } from "@toolpipe/core";
import { utf8Length } from "@toolpipe/core/internal";
import { MIN_TEXT_LIMIT, type Traits } from "./profile.js";

/** One of the limits that a host puts on the text of a result. */
export interface TextLimit {
  most: number;
  count(text: string): number;
  /** What the host may write round a result, which counts too. */
  margin: number;
  /** The limit as the host states it. */
  label: string;
  /** Whether it holds for each text by itself, and not for all together. */
  isPerText?: boolean;
}

const TOOL_LIMIT_KEY = "anthropic/maxResultSizeChars";
const BYTES_PER_TOKEN = 3;
const MARGIN = 100;

/** The limit in characters that a tool has set for its own results, if this host lets it. */
export function toolLimitOf({ maxToolChars }: Traits, tool: Tool | undefined): number | undefined {
  const asked = tool?._meta?.[TOOL_LIMIT_KEY];
  if (!maxToolChars || typeof asked !== "number" || !(asked > 0)) return undefined;
  return Math.floor(Math.min(Math.max(asked, MIN_TEXT_LIMIT), maxToolChars));
}

/** A tool's own limit takes the place of the host's usual ones, but not of that for errors. */
export function textLimitsOf(host: Traits, isError = false, toolLimit?: number): TextLimit[] {
  const usual: Traits = toolLimit ? { maxTextChars: toolLimit } : host;
  const { maxTextBytes = Infinity, maxTextChars = Infinity, maxTokens = Infinity } = usual;
  const { maxLines = Infinity, maxBlockChars = Infinity, maxErrorChars = Infinity, blockSeparator } = host;
  const chars = Math.min(maxTextChars, isError ? maxErrorChars : Infinity);
  // The shown text ends with a separator that the host doesn't write, and its last line has no break.
  const maxBreaks = maxLines - 1 + (blockSeparator === undefined ? 0 : lineBreaksIn(blockSeparator || "\n"));
  return [
    { most: maxTextBytes, count: utf8Length, margin: MARGIN, label: `${maxTextBytes} bytes` },
    { most: chars, count: (text: string) => text.length, margin: MARGIN, label: `${chars} characters` },
    {
      most: maxBlockChars,
      count: (text: string) => text.length,
      margin: MARGIN,
      label: `${maxBlockChars} characters`,
      isPerText: true,
    },
    { most: maxTokens * BYTES_PER_TOKEN, count: utf8Length, margin: MARGIN, label: `${maxTokens} tokens` },
    { most: maxBreaks, count: lineBreaksIn, margin: 0, label: `${maxLines} lines` },
  ].filter(({ most }) => most < Infinity);
}

/** The first limit that these texts are over. */
export function passedLimit(limits: TextLimit[], texts: string[]): TextLimit | undefined {
  return limits.find(({ most, count, isPerText }) =>
    isPerText
      ? texts.some((text) => count(text) > most)
      : texts.reduce((sum, text) => sum + count(text), 0) > most,
  );
}

function lineBreaksIn(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count++;
  return count;
}
