/** OpenAI's limit on the length of a tool's name, which is the lowest among the providers. */
const MAX_NAME_LENGTH = 64;

/**
 * Turns tool names into distinct names that model APIs accept, in the same order. `illegal` matches the
 * characters to replace with `_`. The first occurrence of a valid name stays unchanged. Any other name gets a
 * number if it would collide. Names are sorted before they are numbered, because replicas of a server may
 * list their tools in different orders.
 */
export function uniqueNames(wanted: string[], illegal: RegExp): string[] {
  const legal = (name: string): string => name.replace(illegal, "_").slice(0, MAX_NAME_LENGTH);
  const taken = new Set<string>();
  // The last term reserves each name that can stay, and is always false.
  const toChange = [...wanted.entries()].filter(
    ([, name]) => legal(name) !== name || taken.has(name) || !taken.add(name),
  );
  const given = [...wanted];
  for (const [index, name] of toChange.sort(
    ([, a], [, b]) => a.length - b.length || Number(a < b) - Number(a > b),
  )) {
    let candidate = legal(name);
    for (let number = 2; taken.has(candidate); number++) {
      candidate = `${legal(name).slice(0, MAX_NAME_LENGTH - 1 - String(number).length)}_${number}`;
    }
    taken.add(candidate);
    given[index] = candidate;
  }
  return given;
}
