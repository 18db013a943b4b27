// A middleware of your own: one function, with options that are checked when it is made.
import { stripVTControlCharacters } from "node:util";
import { type Middleware, mapContent } from "@toolpipe/core";
import { checkOptions, rules, textOf, withText } from "@toolpipe/core/kit";

export interface StripColoursOptions {
  /** Whether to clean embedded text resources too. `true`. */
  resources?: boolean;
}

/** Takes a terminal's colour codes out of text. They cost a model tokens, and tell it nothing. */
export function stripColours(options: StripColoursOptions = {}): Middleware {
  const { resources = true } = checkOptions("stripColours", options, { resources: rules.boolean });
  return mapContent("stripColours", (block) => {
    const text = block.type === "text" || resources ? textOf(block) : undefined;
    const plain = text && stripVTControlCharacters(text);
    return plain === undefined || plain === text ? block : withText(block, plain);
  });
}
