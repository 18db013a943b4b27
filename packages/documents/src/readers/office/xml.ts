// Scans, parses and serialises the XML files ("parts") inside an Office file. Each program chooses its own
// namespace prefixes, so elements and attributes are matched by their local names.
import { legacyHookDecode } from "@exodus/bytes/encoding.js";
// saxen's own entity decoder garbles characters above U+FFFF, such as emoji.
import { decodeXML } from "entities/decode";
import { Parser } from "saxen";

/** An element's attributes, by their names with prefixes. Entities in the values are not yet decoded. */
export type OfficeAttributes = Record<string, string>;

export interface OfficeXmlListener {
  open(name: string, attributes: () => OfficeAttributes, prefix: string): void;
  close?(name: string): void;
  text?(text: string): void;
}

/**
 * Calls the listener for each tag and text, without building a tree, since a sheet may have millions of
 * elements. Throws if the XML is malformed.
 */
export function scanXml(part: Uint8Array, { open, close, text }: OfficeXmlListener): void {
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

/**
 * An attribute's decoded value, whatever its prefix. If `name` starts with a colon, as in ":id", only an
 * attribute that has a prefix matches.
 */
export function attributeIn(attributes: OfficeAttributes, name: string): string | undefined {
  let value = attributes[name];
  // Attributes with a prefix are searched only if none has exactly this name.
  for (const key in value === undefined ? attributes : {})
    if (key.endsWith(name) && (name[0] === ":" || key.at(-name.length - 1) === ":"))
      value ??= attributes[key];
  return value && decoded(value);
}

/** Whether a value is one of the two spellings of true in XML Schema. */
export const isTrue = (value: string | undefined): boolean => value === "1" || value === "true";

/**
 * Whether an on/off element such as `<strike/>` is on. It is on if it is present, unless its `val` attribute
 * turns it off.
 */
export const isOn = (element: OfficeElement | undefined): boolean =>
  !!element && !/^(?:0|false|off)$/.test(element.get("val") ?? "");

/** An element in a mutable XML tree. Its `name` is the local name. */
export class OfficeElement {
  constructor(
    public name: string,
    /** The namespace prefix with its colon, or "". */
    readonly prefix: string,
    readonly attributes: OfficeAttributes = {},
    public children: (OfficeElement | string)[] = [],
  ) {}

  get(name: string): string | undefined {
    return attributeIn(this.attributes, name);
  }

  get elements(): OfficeElement[] {
    return this.children.filter((child) => typeof child !== "string");
  }

  /** Follows a path of names, and takes the first matching child at each step. */
  child(name: string, ...further: string[]): OfficeElement | undefined {
    const found = this.children.find((child) => (child as OfficeElement).name === name) as
      | OfficeElement
      | undefined;
    return further.length > 0 ? found?.child(...(further as [string])) : found;
  }

  /** All descendants with this name, in document order. It doesn't search inside a match. */
  all(name: string, found: OfficeElement[] = []): OfficeElement[] {
    for (const child of this.elements) child.name === name ? found.push(child) : child.all(name, found);
    return found;
  }

  /** The element's own text, without that of its descendants. */
  get text(): string {
    return this.children.filter((child) => typeof child === "string").join("");
  }

  /** Removes the children that have any of these names. */
  remove(...names: string[]): void {
    this.children = this.children.filter((child) => !names.includes((child as OfficeElement).name));
  }

  /** Creates an element with the same prefix as this one. It is not added to the tree. */
  make(name: string, ...children: (OfficeElement | string)[]): OfficeElement {
    return new OfficeElement(name, this.prefix, {}, children);
  }
}

export function parseXml(part: Uint8Array): OfficeElement {
  const open = [new OfficeElement("", "")];
  scanXml(part, {
    open(name, attributes, prefix) {
      const element = new OfficeElement(name, prefix, attributes());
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

export function writeXml(root: OfficeElement): Uint8Array {
  let xml = "";
  function write(node: OfficeElement | string): void {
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
