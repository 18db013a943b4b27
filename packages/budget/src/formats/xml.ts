// Recognises XML, and finds its upper elements for the outline: https://www.w3.org/TR/xml/#sec-starttags
import { lineCount, lineCounter } from "../text/lines.js";
import { sizeOf } from "../text/range.js";
import {
  CROWDED_PENALTY,
  MAX_TAG_DEPTH,
  MAX_UNCOVERED,
  type OutlineItem,
  type StructureFormat,
  titleOf,
  UNLISTED,
} from "./structure.js";
import { bodiesOf } from "./whole-text.js";

const MIN_ELEMENTS = 10;
/**
 * Thresholds for siblings with the same name. Past `many`, an outline has the first and their number, and the
 * others only if there is room. Past `tooMany`, it never has the others.
 */
const ALIKE = { many: 12, tooMany: 100 };
/**
 * If lines are longer than this on average, line numbers are of no use, so the XML is also offered with a
 * line for each element.
 */
const MAX_LINE_LENGTH = 1000;
const TITLE_LENGTH = 60;
/** Text that starts further into an element than this is not used in its title. */
const MAX_WORDS_DISTANCE = 300;

interface XmlOutlineElement extends OutlineItem {
  parent: XmlOutlineElement | undefined;
  /** Whether the element comes after too many siblings of its name, or is inside an element that does. */
  isAmongMany: boolean;
  /** The element's first text, for its title. Set only if it has no attributes. */
  words?: { text: string; at: number };
  /** The element and its siblings of the same name: their number, and where the first and the last start. */
  alike: { count: number; first: number; last: number };
}

export const findXml: StructureFormat = async (text, block) => {
  const start = bodiesOf(text, block, /^[ \t]*<(?:\?xml|!|[A-Za-z_][\w:.-]*[\s>])/m)[0]?.start;
  // The XML must be at least 90% of its block.
  const end = text.lastIndexOf(">", block.end) + 1;
  if (start === undefined || (end - start) * 10 < sizeOf(block) * 9) return undefined;
  const { Parser } = await import("htmlparser2");
  /**
   * The most characters between two start tags. A few tags around a long text are not an outline of that
   * text.
   */
  const maxGap = (end - start) * MAX_UNCOVERED;
  const elements: XmlOutlineElement[] = [];
  /** The open elements, each with its children so far, by name. The first entry is the document itself. */
  const open: { element?: XmlOutlineElement; children?: Map<string, XmlOutlineElement["alike"]> }[] = [{}];
  /** The open elements that have no attributes, and are still waiting for text to name them. */
  let unnamed: XmlOutlineElement[] = [];
  let [count, outside, lastStart, isBroken] = [0, 0, start, false];

  const parser = new Parser(
    {
      onopentag(name, attributes) {
        const [holder, at] = [open.at(-1) as (typeof open)[number], start + parser.startIndex];
        holder.children ??= new Map();
        const alike = holder.children.get(name) ?? { count: 0, first: at, last: at };
        holder.children.set(name, Object.assign(alike, { count: alike.count + 1, last: at }));
        // A repeated child shows that the parent is a list, and the text of a list's first item doesn't name
        // the list.
        if (alike.count > 1 && holder.element?.words && holder.element.words.at > alike.first)
          holder.element.words = undefined;
        const title = text.slice(at, Math.min(start + parser.endIndex + 1, at + 4 * TITLE_LENGTH));
        const { element: parent } = holder;
        const isAmongMany = alike.count > ALIKE.tooMany || !!parent?.isAmongMany;
        const element = {
          start: at,
          end,
          level: open.length - 1,
          title,
          parent,
          alike,
          isAmongMany,
          words: undefined,
        };
        if (Object.keys(attributes).length === 0) unnamed.push(element);
        elements.push(element);
        isBroken ||= at - lastStart > maxGap;
        [count, lastStart] = [count + 1, at];
        isBroken ||= open.push({ element }) > MAX_TAG_DEPTH;
        if (isBroken) parser.pause();
      },
      ontext(words) {
        if (open.length === 1) outside += words.trim().length;
        if (unnamed.length === 0 || !/\S/.test(words)) return;
        const first = { text: words.trim().slice(0, TITLE_LENGTH), at: start + parser.startIndex };
        for (const element of unnamed)
          if (first.at - element.start < MAX_WORDS_DISTANCE) element.words = first;
        unnamed = [];
      },
      onclosetag(_, isImplied) {
        const { element, children } = open.pop() as (typeof open)[number];
        if (!element) return;
        element.end = start + parser.endIndex + 1;
        // The parser reports an implied end for `<a/>`, and also for an element that is never closed.
        isBroken ||= isImplied && !text.startsWith("/>", element.end - 2);
        if (unnamed.at(-1) === element) unnamed.pop();
        // Drop a one-line leaf among very many. No outline lists it, and a search hit in it shows its line
        // anyway.
        const isShort = sizeOf(element) < 1000 && !text.slice(element.start, element.end).includes("\n");
        if (!children && isShort && element.isAmongMany) elements.pop();
      },
    },
    // Entities stay encoded, so that titles show the text as it is written.
    { xmlMode: true, decodeEntities: false },
  );
  const xml = text.slice(start, end);
  parser.end(xml);
  if (isBroken || count < MIN_ELEMENTS || outside > 1000 || end - lastStart > maxGap) return undefined;

  const lineAt = lineCounter(text);
  for (const element of elements) {
    const { start, level: depth, parent, alike, words } = element;
    const isMany = alike.count > ALIKE.many;
    const isRepeat = isMany && start > alike.first;
    if (parent?.level === UNLISTED || (isRepeat && alike.count > ALIKE.tooMany)) element.level = UNLISTED;
    else if ((parent?.level ?? 0) >= CROWDED_PENALTY || isRepeat) element.level += CROWDED_PENALTY;
    element.title = titleOf(words ? `${element.title} ${words.text}` : element.title, depth);
    if (isMany && !isRepeat)
      element.title += ` [${alike.count} like it, the last in line ${lineAt(alike.last)}]`;
  }
  const hasLongLines = xml.length / lineCount(xml) > MAX_LINE_LENGTH && xml.includes("><");
  const readable = hasLongLines ? { text: xml.replace(/>(?=<[^/!])/g, ">\n") } : undefined;
  return { start, end, notation: "XML", noun: "upper elements", outlineItems: elements, readable };
};
