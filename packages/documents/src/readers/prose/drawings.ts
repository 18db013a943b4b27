// What a docx and a pptx have in common: pictures, symbol fonts, and content that comes in two forms.
import { codePoint } from "dingbat-to-unicode";
import type { Element } from "../office/xml.js";

/** What stands in the text for a picture or another object that is not read, with the description that its author gave it. */
export function standIn(what: "picture" | "embedded object", properties: Element | undefined): string {
  const description = (properties?.get("descr") || properties?.get("title"))?.replace(/\s+/g, " ").trim();
  return description ? `[${what}: ${description}]` : `[${what}]`;
}

/** A symbol font draws µ or ☑ for a character that means something else, or nothing. */
export function inSymbolFont(text: string, font: string | undefined): string {
  if (!font || !/^(?:Symbol|W[ei]\w+dings)/i.test(font)) return text;
  return text.replace(
    /[!-\xff\uf020-\uf0ff]/g,
    (character) => codePoint(font, character.charCodeAt(0) & 0xff)?.string ?? character,
  );
}

/**
 * Newer content comes with a fallback for older programs, and one of the two is to be read. The fallback of an equation
 * or a text box is a mere picture or a copy, so it counts only where the newer form has no text.
 */
export function chosenContent(alternatives: Element): Element[] {
  const [choice, fallback] = [alternatives.child("Choice"), alternatives.child("Fallback")];
  const form = choice?.all("t").length || !fallback ? choice : fallback;
  // The content needs the prefixes that were declared round it.
  const declarations = Object.entries({ ...alternatives.attributes, ...form?.attributes }).filter(([name]) =>
    name.startsWith("xmlns"),
  );
  for (const { attributes } of form?.elements ?? [])
    for (const [name, value] of declarations) attributes[name] ??= value;
  return form?.elements ?? [];
}
