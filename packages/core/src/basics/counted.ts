/** Writes a count with its noun in the singular or plural, as in "1 call" and "2 calls". */
export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;
