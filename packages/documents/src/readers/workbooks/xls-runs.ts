// Parses the formatting runs in the shared string table of an xls, which the library anydoc ignores. They
// show which characters are struck out, superscript or subscript. The format is in [MS-XLS] section 2.5.293.

export interface XlsRichString {
  /** The string's length in characters. */
  length: number;
  /** Where each run starts, and the index of its font. */
  runs: { start: number; font: number }[];
}

/**
 * Returns the strings that have formatting runs, by their index in the table. `records` holds the data of the
 * table's record (SST), and of the Continue records that follow it.
 */
export function richStringsIn(records: Uint8Array[]): Map<number, XlsRichString> {
  // The table starts with eight bytes of counts.
  let [record, at] = [0, 8];
  const left = (): number => (records[record]?.length ?? 0) - at;
  // `skip` and `read` continue into the next record. `read` returns a little-endian integer of `size` bytes.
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

  const found = new Map<number, XlsRichString>();
  for (let index = 0; record < records.length; index++) {
    // The flag 1 means two bytes per character, 4 that phonetic data follows, and 8 that runs follow.
    const [length, flags] = [read(2), read(1)];
    const [count, extraSize] = [flags & 8 ? read(2) : 0, flags & 4 ? read(4) : 0];
    // If a string's characters continue in the next record, that record starts with a byte that gives their
    // width again.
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
