// How the time and memory of single stages grow when their input is ten times as large.

import { budget } from "@toolpipe/budget";
import { type Middleware, pipeline } from "@toolpipe/core";
import { mediaGate } from "@toolpipe/media-gate";
import { resize } from "@toolpipe/media-gate/sharp";
import { repair } from "@toolpipe/repair";
import { memoryStore } from "@toolpipe/store";
import { inChild } from "./child.js";
import { noiseImage, photo, textOf } from "./inputs.js";
import { median, type Row } from "./measure.js";
import { peakMemory, resetPeak } from "./memory.js";

const MIB = 2 ** 20;

/** Each case has a stage, and the content that the stage works on at the small or the large size. */
const CASES = {
  "`repair` of 4 MiB of base64url": (scale) => {
    const block = noiseImage(4 * MIB * scale);
    return [repair(), [{ ...block, data: Buffer.from(block.data, "base64").toString("base64url") }]];
  },
  "`repair` of 10,000 blocks with nulls": (scale) => [
    repair(),
    Array.from({ length: 10_000 * scale }, () => ({ type: "text", text: "a", _meta: null })),
  ],
  "offloading 4 MiB": (scale) => [
    mediaGate({ maxBytes: 1, store: memoryStore({ maxBytes: 4 * MIB * scale }) }),
    [noiseImage(4 * MIB * scale)],
  ],
  "resizing 2 megapixels": async (scale) => {
    const side = Math.round(Math.sqrt(2e6 * scale));
    const data = (await (await photo(side, side)).jpeg().toBuffer()).toString("base64");
    return [mediaGate({ maxDimension: 1000, resize }), [{ type: "image", data, mimeType: "image/jpeg" }]];
  },
  "`budget` on 4 MiB of text": (scale) => [
    budget({ maxTokens: 10_000, store: memoryStore({ maxBytes: 5 * MIB * scale }) }),
    [{ type: "text", text: textOf("A line of a log.\n", 4 * MIB * scale) }],
  ],
  "`budget` on 10,000 blocks": (scale) => [
    budget({ maxTokens: 10_000, store: memoryStore() }),
    Array.from({ length: 10_000 * scale }, (_, n) => ({ type: "text", text: `Row number ${n}` })),
  ],
} satisfies Record<string, (scale: number) => [Middleware, unknown[]] | Promise<[Middleware, unknown[]]>>;

/** The median time of seven runs in ms, and how far the first raised the resident memory in MiB. */
export async function measure(kind: keyof typeof CASES, scale: number): Promise<[number, number]> {
  const [stage, content] = await CASES[kind](scale);
  const pipe = pipeline([stage]);
  const times: number[] = [];
  const before = resetPeak();
  let peak = 0;
  for (let round = 0; round < 7; round++) {
    const start = performance.now();
    await pipe.transform({ content: content as [] });
    times.push(performance.now() - start);
    peak ||= peakMemory();
    globalThis.gc?.();
  }
  return [median(times), (peak - before) / MIB];
}

export function run(): Row[] {
  return Object.keys(CASES).flatMap((kind) => {
    const [small, large] = [1, 10].map((scale) => inChild<number[]>(import.meta.url, "measure", kind, scale));
    return ["ms", "MiB"].map((unit, index) => {
      const [cost = 0, baseline = 0] = [large?.[index], small?.[index]];
      return {
        name: `ten times ${kind}: ${unit === "ms" ? "time" : "memory"}`,
        cost,
        baseline,
        ratio: cost / baseline,
        unit,
      };
    });
  });
}
