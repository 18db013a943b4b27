// Renders one part of a result on the page of `toolpipe view`: a text, JSON, an image or audio.
import type { DisplayPart } from "./data.js";
import { button, byId, element } from "./dom.js";
import { jsonTree, parseTree } from "./json-tree.js";
import { type Marking, marked, matchesIn, textsOf } from "./matches.js";
import { longText } from "./show-more.js";

/**
 * Parsing more characters of JSON than this would freeze the page, so it is done only when the user asks for
 * the tree.
 */
const MAX_TREE_AT_ONCE = 1_000_000;

/**
 * Caches of parsed JSON and of media elements, which are slow to make. A call is rendered again for each
 * match.
 */
const trees = new WeakMap<DisplayPart<number>, unknown>();
const media = new WeakMap<DisplayPart<number>, HTMLElement>();

export function partView(
  part: DisplayPart<number>,
  bodies: string[],
  { pattern, current }: Marking,
): HTMLElement {
  const { kind, label } = part;
  const [uri, content] = textsOf(part, bodies);
  const inUri = matchesIn(uri, { pattern, current });
  const at = label.indexOf(uri);
  const name = element("span", "", label.slice(0, at), ...marked(uri, inUri), label.slice(at + uri.length));
  const head = element("div", "label", name);
  if (kind === "label") return element("div", "part", head);
  if (kind === "audio" || kind === "image") {
    const shown =
      media.get(part) ?? mediaView(part, `data:${part.mimeType};base64,${bodies[part.body ?? -1]}`);
    media.set(part, shown);
    const image = shown.querySelector("img");
    const addPixels = (): void => name.append(`, ${image?.naturalWidth} × ${image?.naturalHeight}`);
    if (image?.naturalWidth) addPixels();
    else image?.addEventListener("load", addPixels);
    return element("div", "part", head, shown);
  }

  // `current` counts the matches in the URI first, and then those in the body.
  const marking = {
    pattern,
    current: current !== undefined && current >= inUri.length ? current - inUri.length : undefined,
  };
  const matches = matchesIn(content, marking);
  const text = element(
    "div",
    "text",
    content === "" ? element("span", "faint", "(no characters)") : longText(content, matches),
  );
  const frame = element("div", "part", head, text);
  if (kind !== "json" && !/^\s*[[{]/.test(content)) return frame;

  const treeWith = (marks: Marking): HTMLElement | undefined => {
    if (!trees.has(part)) trees.set(part, parseTree(content));
    const value = trees.get(part);
    return value === undefined ? value : jsonTree(value, marks, matches.length);
  };
  const isLarge = content.length > MAX_TREE_AT_ONCE;
  let tree = isLarge ? undefined : treeWith(marking);
  if (!isLarge && trees.get(part) === undefined) return frame;
  // The user can switch to the text, since a tree hides things that a model reads: white space, the order of
  // numeric keys, and repeated keys.
  const show = (asTree: boolean): void => {
    if (asTree) tree ??= treeWith({ pattern });
    if (asTree && !tree) toggle.replaceWith("This is not valid JSON.");
    frame.lastChild?.replaceWith(asTree && tree ? tree : text);
    toggle.textContent = asTree ? "As text" : "As a tree";
  };
  const toggle = button("", () => show(frame.lastChild === text));
  head.append(toggle);
  show(!!tree);
  return frame;
}

function mediaView({ kind, label }: DisplayPart<number>, src: string): HTMLElement {
  if (kind === "audio") return Object.assign(element("audio", ""), { controls: true, src });
  const image = Object.assign(element("img", ""), { alt: label, src });
  const opener = button("", () => {
    byId("full-size").replaceChildren(image.cloneNode());
    byId<HTMLDialogElement>("viewer").showModal();
    byId("full-size").focus();
  });
  Object.assign(opener, { className: "picture", title: "See it at full size" }).append(image);
  const holder = element("div", "", opener);
  image.addEventListener("error", () =>
    opener.replaceWith(element("p", "note", "These bytes are not a whole image.")),
  );
  return holder;
}
