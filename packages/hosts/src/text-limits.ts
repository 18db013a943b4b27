// A host may limit a result's text in bytes, characters, tokens or lines. This file gives all of those one
// form.

import type { Tool } from "@toolpipe/core";
import { utf8Length } from "@toolpipe/core/internal";
import { MIN_TEXT_LIMIT, type Traits } from "./profile.js";

/** One of the limits that a host puts on the text of a result. */
export interface TextLimit {
  /** The limit, in the unit that `count` returns. */
  max: number;
  count(text: string): number;
  /** Room to leave for what the host writes around a result, which counts toward the limit too. */
  margin: number;
  /** The limit in words, for messages, such as "2000 lines". */
  label: string;
  /** Whether the limit applies to each text block separately, and not to their sum. */
  isPerText?: boolean;
}

const TOOL_LIMIT_KEY = "anthropic/maxResultSizeChars";
const BYTES_PER_TOKEN = 3;
const MARGIN = 100;

/** The limit in characters that a tool has set for its own results, if this host honours it. */
export function toolLimitOf({ maxToolChars }: Traits, tool: Tool | undefined): number | undefined {
  const asked = tool?._meta?.[TOOL_LIMIT_KEY];
  if (!maxToolChars || typeof asked !== "number" || !(asked > 0)) return undefined;
  return Math.floor(Math.min(Math.max(asked, MIN_TEXT_LIMIT), maxToolChars));
}

/**
 * The host's limits on a result's text. A tool's own `toolLimit`, in characters, replaces the host's limits
 * on total bytes, characters and tokens, but not its limit for errors.
 */
export function textLimitsOf(host: Traits, isError = false, toolLimit?: number): TextLimit[] {
  const usual: Traits = toolLimit ? { maxTextChars: toolLimit } : host;
  const { maxTextBytes = Infinity, maxTextChars = Infinity, maxTokens = Infinity } = usual;
  const { maxLines = Infinity, maxBlockChars = Infinity, maxErrorChars = Infinity, blockSeparator } = host;
  const chars = Math.min(maxTextChars, isError ? maxErrorChars : Infinity);
  // Lines are counted as line breaks. The last line has none, but `shownTexts` ends its text with a separator
  // that the host doesn't write, so that separator's breaks are allowed for.
  const maxBreaks = maxLines - 1 + (blockSeparator === undefined ? 0 : lineBreaksIn(blockSeparator || "\n"));
  return [
    { max: maxTextBytes, count: utf8Length, margin: MARGIN, label: `${maxTextBytes} bytes` },
    { max: chars, count: (text: string) => text.length, margin: MARGIN, label: `${chars} characters` },
    {
      max: maxBlockChars,
      count: (text: string) => text.length,
      margin: MARGIN,
      label: `${maxBlockChars} characters`,
      isPerText: true,
    },
    { max: maxTokens * BYTES_PER_TOKEN, count: utf8Length, margin: MARGIN, label: `${maxTokens} tokens` },
    { max: maxBreaks, count: lineBreaksIn, margin: 0, label: `${maxLines} lines` },
  ].filter(({ max }) => max < Infinity);
}

/** The first limit that these texts exceed. */
export function exceededLimit(limits: TextLimit[], texts: string[]): TextLimit | undefined {
  return limits.find(({ max, count, isPerText }) =>
    isPerText
      ? texts.some((text) => count(text) > max)
      : texts.reduce((sum, text) => sum + count(text), 0) > max,
  );
}

function lineBreaksIn(text: string): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count++;
  return count;
}
