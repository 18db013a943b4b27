/** OpenAI's limit, and the smallest. */
const MAX_NAME_LENGTH = 64;

/**
 * Names that model APIs take, one for each that is wanted. `illegal` matches what a name can't have. A name that is
 * legal stays as it is, for the first who wants it. Any other gets a number if it would be another's. The numbers don't
 * depend on the order of a listing, which replicas of a server may not share.
 */
export function uniqueNames(wanted: string[], illegal: RegExp): string[] {
  const legal = (name: string): string => name.replace(illegal, "_").slice(0, MAX_NAME_LENGTH);
  const taken = new Set<string>();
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
