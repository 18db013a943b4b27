// Extracts the text of an SVG, which the gate gives to the model beside the image or its placeholder. The
// resizer, sharp, doesn't draw text that is in embedded HTML, as Mermaid's labels are, or whose font the
// machine lacks.
import { decodeHTML } from "entities/decode";
import { Parser } from "saxen";

/** The elements whose text is displayed, or read out by a screen reader. */
const SHOWN = /^(?:text|flowRoot|foreignObject|title|desc)$/;
const HIDDEN = /^(?:style|script|metadata)$/;
/** The elements that don't separate words. */
const INLINE = /^(?:span|a|b|i|em|strong|u|font)$/;

/** Returns an SVG's labels, in the order of the file. Labels after an error in the XML are missed. */
export function svgLabels(svg: string): string[] {
  const labels: string[] = [];
  let [label, shownDepth, hiddenDepth] = ["", 0, 0];
  const onTag = (tag: string, step: number): void => {
    const name = tag.slice(tag.indexOf(":") + 1);
    if (HIDDEN.test(name)) hiddenDepth += step;
    if (SHOWN.test(name)) shownDepth += step;
    if (!INLINE.test(name)) label += " ";
    if (shownDepth > 0) return;
    labels.push(label.replace(/\s\s*/g, " ").trim());
    label = "";
  };
  const add = (text: string): void => {
    if (shownDepth > 0 && hiddenDepth === 0) label += text;
  };
  new Parser()
    .on("openTag", (tag) => onTag(tag, 1))
    .on("closeTag", (tag) => onTag(tag, -1))
    .on("text", (text) => add(decodeHTML(text)))
    .on("cdata", add)
    .on("error", () => {})
    .parse(svg);
  // draw.io writes each label twice inside a `<switch>`: in HTML, and then in SVG for programs that can't
  // draw HTML.
  const hasCopies = svg.includes("<switch");
  return labels.filter(Boolean).filter((each, index, all) => !hasCopies || each !== all[index - 1]);
}
