// The words in an SVG. sharp draws none that are in HTML, as Mermaid's labels are, and none whose font the machine lacks.
import { decodeHTML } from "entities/decode";
import { Parser } from "saxen";

/** The elements whose text is shown, or said to a reader who can't see. */
const SHOWN = /^(?:text|flowRoot|foreignObject|title|desc)$/;
const UNSEEN = /^(?:style|script|metadata)$/;
/** A word may go on across these elements. */
const INLINE = /^(?:span|a|b|i|em|strong|u|font)$/;

/** The labels, in the order of the file. What follows an error in the XML is missed. */
export function wordsIn(svg: string): string[] {
  const labels: string[] = [];
  let [label, shown, unseen] = ["", 0, 0];
  const step = (tag: string, depth: number): void => {
    const name = tag.slice(tag.indexOf(":") + 1);
    if (UNSEEN.test(name)) unseen += depth;
    if (SHOWN.test(name)) shown += depth;
    if (!INLINE.test(name)) label += " ";
    if (shown > 0) return;
    labels.push(label.replace(/\s\s*/g, " ").trim());
    label = "";
  };
  const add = (text: string): void => {
    if (shown > 0 && unseen === 0) label += text;
  };
  new Parser()
    .on("openTag", (tag) => step(tag, 1))
    .on("closeTag", (tag) => step(tag, -1))
    .on("text", (text) => add(decodeHTML(text)))
    .on("cdata", add)
    .on("error", () => {})
    .parse(svg);
  // draw.io follows a label in HTML with the same in SVG, for programs that draw no HTML.
  const hasCopies = svg.includes("<switch");
  return labels.filter(Boolean).filter((each, index, all) => !hasCopies || each !== all[index - 1]);
}
