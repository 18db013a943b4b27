// Finds the trees in JSON: objects that hold objects like themselves, at one depth after the other.
import { isRecord } from "@toolpipe/core/kit";
import { memberPath } from "../text/path.js";

/** The way from a node to its children: keys, and `undefined` for each member of a list. */
export type Steps = (string | undefined)[];

/** What it takes of a shape to tell a tree. */
interface Branch {
  path: string;
  key?: string;
  isLone: boolean;
  children: Branch[];
}

const MAX_STEPS = 4;

/** For the path of each tree's top nodes, the ways to their children. A tree has at least three levels. */
export function treesIn(shape: Branch, found = new Map<string, Steps[]>()): Map<string, Steps[]> {
  const ways = shape.isLone ? [] : waysDown(shape, shape, []);
  if (ways.length > 0) found.set(shape.path, ways);
  else for (const child of shape.children) treesIn(child, found);
  return found;
}

function waysDown(node: Branch, from: Branch, steps: Steps): Steps[] {
  if (steps.length === MAX_STEPS) return [];
  return from.children.flatMap((child) => {
    const way = [...steps, child.key];
    const below = way.reduce<Branch | undefined>(
      (shape, key) => shape?.children.find((each) => each.key === key),
      child,
    );
    const isWay = way[0] !== undefined && below && isLike(child, node) && isLike(below, child);
    return isWay ? [way] : waysDown(node, child, way);
  });
}

/** Whether most of a shape's fields are those of the one above it. */
function isLike({ children }: Branch, above: Branch): boolean {
  const shared = children.filter(
    ({ key }) => key !== undefined && above.children.some((each) => each.key === key),
  );
  return shared.length * 2 > children.length;
}

/** The jq path of every node of a tree whose top nodes are at a path. */
export function pathOfNodes(path: string, ways: Steps[]): string {
  const down = ways.map((way) => `${way.reduce<string>(memberPath, ".")}?`);
  const isToLists = ways.every((way) => way.at(-1) === undefined);
  return `(${path} | recurse(${down.join(", ")}${isToLists ? "" : " | objects"}))`;
}

/** The nodes of a tree, level by level, and how many levels it has. */
export function nodesOf(top: unknown[], ways: Steps[]): { nodes: unknown[]; levels: number } {
  const follow = (values: unknown[], key: string | undefined): unknown[] =>
    key === undefined
      ? values.flatMap((value) => (typeof value === "object" && value ? Object.values(value) : []))
      : values.flatMap((value) => (isRecord(value) && Object.hasOwn(value, key) ? [value[key]] : []));
  const levels: unknown[][] = [];
  for (let level = top; level.length > 0; ) {
    levels.push(level);
    level = ways.flatMap((way) =>
      way.reduce(follow, level).filter((node) => way.at(-1) === undefined || isRecord(node)),
    );
  }
  return { nodes: levels.flat(), levels: levels.length };
}
