// Helpers that the docx and pptx readers share: for pictures, symbol fonts and `AlternateContent`.
import { codePoint } from "dingbat-to-unicode";
import type { OfficeElement } from "../office/xml.js";

/** The text that replaces a picture or an embedded object, with the description that its author gave it. */
export function objectPlaceholder(
  what: "picture" | "embedded object",
  properties: OfficeElement | undefined,
): string {
  const description = (properties?.get("descr") || properties?.get("title"))?.replace(/\s+/g, " ").trim();
  return description ? `[${what}: ${description}]` : `[${what}]`;
}

/**
 * Converts text in a symbol font, such as Wingdings, to the Unicode characters that it displays. Such a font
 * draws µ or ☑ for a code that otherwise means something else, or nothing. Text in other fonts is returned
 * unchanged.
 */
export function decodeSymbolFont(text: string, font: string | undefined): string {
  if (!font || !/^(?:Symbol|W[ei]\w+dings)/i.test(font)) return text;
  return text.replace(
    /[!-\xff\uf020-\uf0ff]/g,
    (character) => codePoint(font, character.charCodeAt(0) & 0xff)?.string ?? character,
  );
}

/**
 * Picks one branch of an `AlternateContent` element, which holds newer content (`Choice`) and a `Fallback`
 * for older programs. The fallback of an equation or a text box is only a picture or a copy, so it is used
 * only if the newer content has no text.
 */
export function chosenContent(alternatives: OfficeElement): OfficeElement[] {
  // Text is in `t` elements.
  const [choice, fallback] = [alternatives.child("Choice"), alternatives.child("Fallback")];
  const chosen = choice?.all("t").length || !fallback ? choice : fallback;
  // The chosen elements leave their parents, so they need those parents' namespace declarations.
  const declarations = Object.entries({ ...alternatives.attributes, ...chosen?.attributes }).filter(
    ([name]) => name.startsWith("xmlns"),
  );
  for (const { attributes } of chosen?.elements ?? [])
    for (const [name, value] of declarations) attributes[name] ??= value;
  return chosen?.elements ?? [];
}
