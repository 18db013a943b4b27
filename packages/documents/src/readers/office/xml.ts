// The XML in an Office file. Programs choose their own prefixes, so elements and attributes are known by their local names.
import { legacyHookDecode } from "@exodus/bytes/encoding.js";
// saxen's own decoder garbles a character past U+FFFF, such as an emoji.
import { decodeXML } from "entities/decode";
import { Parser } from "saxen";

/** By their full names, with values as they are written. */
export type Attributes = Record<string, string>;

export interface XmlListener {
  open(name: string, attributes: () => Attributes, prefix: string): void;
  close?(name: string): void;
  text?(text: string): void;
}

/** Goes through a part without keeping it, since a sheet may have millions of elements. Throws if it is no XML. */
export function scanXml(part: Uint8Array, { open, close, text }: XmlListener): void {
  new Parser()
    .on("openTag", (name, attributes) => {
      const start = name.indexOf(":") + 1;
      open(name.slice(start), attributes, name.slice(0, start));
    })
    .on("closeTag", (name) => close?.(name.slice(name.indexOf(":") + 1)))
    .on("text", (written) => text?.(decoded(written)))
    .on("cdata", (written) => text?.(written))
    .parse(legacyHookDecode(part, "utf-8"));
}

const decoded = (written: string): string => (written.includes("&") ? decodeXML(written) : written);

/** An attribute's value, whatever its prefix. A name that starts with a colon asks for one that has a prefix. */
export function attributeIn(attributes: Attributes, name: string): string | undefined {
  let value = attributes[name];
  for (const key in value === undefined ? attributes : {})
    if (key.endsWith(name) && (name[0] === ":" || key.at(-name.length - 1) === ":"))
      value ??= attributes[key];
  return value && decoded(value);
}

/** Whether a value is XML's true. */
export const isTrue = (value: string | undefined): boolean => value === "1" || value === "true";

/** Whether an element that switches something on does so. It does unless its `val` says otherwise. */
export const isOn = (element: Element | undefined): boolean =>
  !!element && !/^(?:0|false|off)$/.test(element.get("val") ?? "");

export class Element {
  constructor(
    public name: string,
    /** With its colon, or empty. */
    readonly prefix: string,
    readonly attributes: Attributes = {},
    public children: (Element | string)[] = [],
  ) {}

  get(name: string): string | undefined {
    return attributeIn(this.attributes, name);
  }

  get elements(): Element[] {
    return this.children.filter((child) => typeof child !== "string");
  }

  /** The first child of a name, then the first of its children with the next name, and so on. */
  child(name: string, ...further: string[]): Element | undefined {
    const found = this.children.find((child) => (child as Element).name === name) as Element | undefined;
    return further.length > 0 ? found?.child(...(further as [string])) : found;
  }

  /** The descendants of a name, in their order, but for those inside another such. */
  all(name: string, found: Element[] = []): Element[] {
    for (const child of this.elements) child.name === name ? found.push(child) : child.all(name, found);
    return found;
  }

  /** The text directly in it. */
  get text(): string {
    return this.children.filter((child) => typeof child === "string").join("");
  }

  /** Takes out the children of these names. */
  remove(...names: string[]): void {
    this.children = this.children.filter((child) => !names.includes((child as Element).name));
  }

  /** A new element with this one's prefix. */
  make(name: string, ...children: (Element | string)[]): Element {
    return new Element(name, this.prefix, {}, children);
  }
}

export function parseXml(part: Uint8Array): Element {
  const open = [new Element("", "")];
  scanXml(part, {
    open(name, attributes, prefix) {
      const element = new Element(name, prefix, attributes());
      open.at(-1)?.children.push(element);
      open.push(element);
    },
    close: () => open.pop(),
    text: (text) => open.at(-1)?.children.push(text),
  });
  const [root] = open[0]?.elements ?? [];
  if (!root) throw new SyntaxError("The part has no XML");
  return root;
}

export function writeXml(root: Element): Uint8Array {
  let xml = "";
  function write(node: Element | string): void {
    if (typeof node === "string") {
      xml += node.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
      return;
    }
    xml += `<${node.prefix}${node.name}`;
    for (const key in node.attributes) xml += ` ${key}="${node.attributes[key]?.replaceAll('"', "&quot;")}"`;
    xml += ">";
    node.children.forEach(write);
    xml += `</${node.prefix}${node.name}>`;
  }
  write(root);
  return new TextEncoder().encode(xml);
}
