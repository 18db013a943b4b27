import { hasBase64Run } from "@toolpipe/core/internal";
import { SEEDED } from "@toolpipe/fixtures/arbitraries";
import fc from "fast-check";
import { expect, test } from "vitest";

test("a run of base64 is found wherever the longest word is long enough", () => {
  const words = fc.array(fc.string({ unit: fc.constantFrom(..."aZ9+/=-_\\"), maxLength: 12 }));
  fc.assert(
    fc.property(
      words,
      fc.constantFrom(" ", "é", '"'),
      fc.integer({ min: 1, max: 13 }),
      (all, between, length) => {
        expect(hasBase64Run(all.join(between), length)).toBe(all.some((word) => word.length >= length));
      },
    ),
    SEEDED,
  );
});
