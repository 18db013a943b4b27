// The runs of formatting in the shared strings of an xls, which anydoc passes over: [MS-XLS] 2.5.293.

export interface Runs {
  /** The number of the string's characters. */
  length: number;
  /** Where each run starts, and the index of its font. */
  runs: { start: number; font: number }[];
}

/** By the index of each string that has runs. `records` are the data of the strings' record, and of those that continue it. */
export function runsIn(records: Uint8Array[]): Map<number, Runs> {
  let [record, at] = [0, 8];
  const left = (): number => (records[record]?.length ?? 0) - at;
  const skip = (count: number): void => {
    for (at += count; left() < 0 && record < records.length; record++) at = -left();
  };
  const read = (size: number): number => {
    let value = 0;
    for (let index = 0; index < size; index++) {
      skip(1);
      value += (records[record]?.[at - 1] ?? 0) * 256 ** index;
    }
    return value;
  };

  const found = new Map<number, Runs>();
  for (let index = 0; record < records.length; index++) {
    const [length, flags] = [read(2), read(1)];
    const [count, extraSize] = [flags & 8 ? read(2) : 0, flags & 4 ? read(4) : 0];
    // Where the characters go on in another record, a byte says again how wide they are.
    for (let [rest, width] = [length, 1 + (flags & 1)]; rest > 0 && record < records.length; ) {
      const taken = Math.min(rest, Math.floor(left() / width));
      skip(taken * width);
      rest -= taken;
      if (rest > 0) width = 1 + (read(1) & 1);
    }
    if (count > 0)
      found.set(index, {
        length,
        runs: Array.from({ length: count }, () => ({ start: read(2), font: read(2) })),
      });
    skip(extraSize);
  }
  return found;
}
