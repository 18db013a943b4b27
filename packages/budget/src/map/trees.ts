// Finds the trees in JSON: objects that contain objects like themselves, level after level. The map of a cut
// result then describes their fields once, and not for each level.
import { isRecord } from "@toolpipe/core/kit";
import { memberPath } from "../text/path.js";

/** The steps from a node to its children. Each is a key, or `undefined` for every member of a list. */
export type ChildRoute = (string | undefined)[];

/** The fields of a `PathShape` that are needed to recognise a tree. */
interface ShapeNode {
  path: string;
  key?: string;
  isSingle: boolean;
  children: ShapeNode[];
}

const MAX_STEPS = 4;

/**
 * Maps the path of each tree's top nodes to the routes to their children. A tree has at least three levels.
 */
export function treesIn(
  shape: ShapeNode,
  found = new Map<string, ChildRoute[]>(),
): Map<string, ChildRoute[]> {
  const routes = shape.isSingle ? [] : routesToChildren(shape, shape, []);
  if (routes.length > 0) found.set(shape.path, routes);
  else for (const child of shape.children) treesIn(child, found);
  return found;
}

/** Finds the routes from `node` that lead to a similar shape twice in a row. `steps` have led to `from`. */
function routesToChildren(node: ShapeNode, from: ShapeNode, steps: ChildRoute): ChildRoute[] {
  if (steps.length === MAX_STEPS) return [];
  return from.children.flatMap((child) => {
    const route = [...steps, child.key];
    const below = route.reduce<ShapeNode | undefined>(
      (shape, key) => shape?.children.find((each) => each.key === key),
      child,
    );
    const isRoute = route[0] !== undefined && below && isLike(child, node) && isLike(below, child);
    return isRoute ? [route] : routesToChildren(node, child, route);
  });
}

/** Whether most of a shape's fields are also fields of `above`. */
function isLike({ children }: ShapeNode, above: ShapeNode): boolean {
  const shared = children.filter(
    ({ key }) => key !== undefined && above.children.some((each) => each.key === key),
  );
  return shared.length * 2 > children.length;
}

/** Writes the jq expression that gives every node of a tree whose top nodes are at `path`. */
export function pathOfNodes(path: string, routes: ChildRoute[]): string {
  const down = routes.map((route) => `${route.reduce<string>(memberPath, ".")}?`);
  const isToLists = routes.every((route) => route.at(-1) === undefined);
  return `(${path} | recurse(${down.join(", ")}${isToLists ? "" : " | objects"}))`;
}

/** Returns the nodes of a tree, level by level, and the number of levels. */
export function nodesOf(top: unknown[], routes: ChildRoute[]): { nodes: unknown[]; levels: number } {
  const follow = (values: unknown[], key: string | undefined): unknown[] =>
    key === undefined
      ? values.flatMap((value) => (typeof value === "object" && value ? Object.values(value) : []))
      : values.flatMap((value) => (isRecord(value) && Object.hasOwn(value, key) ? [value[key]] : []));
  const levels: unknown[][] = [];
  for (let level = top; level.length > 0; ) {
    levels.push(level);
    level = routes.flatMap((route) =>
      route.reduce(follow, level).filter((node) => route.at(-1) === undefined || isRecord(node)),
    );
  }
  return { nodes: levels.flat(), levels: levels.length };
}
