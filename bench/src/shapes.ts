// Checks that `forHost` stays linear in time and memory on awkward results, such as thousands of small blocks
// or images.

import { budget } from "@toolpipe/budget";
import { type Pipeline, pipeline, type Store, type ToolResult } from "@toolpipe/core";
import { parseExact, stringifyExact } from "@toolpipe/core/kit";
import { forHost, hostProfiles } from "@toolpipe/hosts";
import { mediaGate } from "@toolpipe/media-gate";
import { memoryStore } from "@toolpipe/store";
import { inChild } from "./child.js";
import { noiseImage } from "./inputs.js";
import { median, type Row } from "./measure.js";
import { watchHeap } from "./memory.js";

const UNKNOWN_HOST = "an unknown host";
/**
 * The stages that `forHost` applies past the limit of one message, with a tenth of that limit so that the
 * inputs can be smaller.
 */
const PAST_THE_LIMIT = "past the limit of a message";
const HOSTS = [...Object.keys(hostProfiles), "generic", UNKNOWN_HOST, PAST_THE_LIMIT];

function pipelineFor(host: string, store: Store = memoryStore()): Pipeline {
  if (host !== PAST_THE_LIMIT) return forHost(host === UNKNOWN_HOST ? undefined : host, { store });
  const limit = 1_000_000;
  return pipeline([budget({ maxMessageBytes: limit, store }), mediaGate({ maxResultBytes: limit, store })]);
}

/**
 * The MIME types of the entries that were stored. They show which of the host's limits a result has passed.
 */
async function storedTypes(host: string, json: string): Promise<string> {
  const [kept, types] = [memoryStore(), new Set<string>()];
  const put: Store["put"] = (entry) => {
    types.add(entry.mimeType);
    return kept.put(entry);
  };
  await pipelineFor(host, { put, get: (id) => kept.get(id) }).transform(parseExact(json) as ToolResult);
  return [...types].sort().join();
}

const times = <Item>(count: number, make: (index: number) => Item): Item[] =>
  Array.from({ length: count }, (_, index) => make(index));
const text = (text: string): object => ({ type: "text", text });
const rowsWithIds = (count: number, first: bigint): string =>
  `{"content":[],"structuredContent":{"rows":[${times(count, (n) => `{"id":${first + BigInt(n)}}`)}]}}`;

/** Each shape returns the JSON of a result, which has about 1.1 MB at a scale of 1. */
const SHAPES = {
  "16,000 blocks beside as many keys": (scale) => {
    const keys = times(16_000 * scale, (n) => `key number ${n}`);
    const content = keys.map((key) => text(JSON.stringify({ [key]: 1 })));
    return JSON.stringify({ content, structuredContent: Object.fromEntries(keys.map((key) => [key, 1])) });
  },
  "12,000 rows, as a block each and as `{result: rows}`": (scale) => {
    const rows = times(12_000 * scale, (n) => ({ n, name: `row ${n}` }));
    return JSON.stringify({
      content: rows.map((row) => text(JSON.stringify(row))),
      structuredContent: { result: rows },
    });
  },
  "10,000 blocks that the structured content copies": (scale) => {
    const content = times(10_000 * scale, (n) => text(`This is the block number ${n}`));
    return JSON.stringify({ content, structuredContent: { content } });
  },
  "15,000 annotated blocks that are all alike": (scale) => {
    const content = times(15_000 * scale, () => ({
      ...text("The same again"),
      annotations: { priority: 0.5 },
    }));
    return JSON.stringify({ content, structuredContent: { count: content.length } });
  },
  "20,000 strings beside 20 images": (scale) => {
    const strings = times(20_000 * scale, (n) => `This string is long enough to be looked at: ${n}`);
    return JSON.stringify({
      content: times(20 * scale, () => noiseImage(2000)),
      structuredContent: { strings },
    });
  },
  "1,000 small images with copies": (scale) => {
    const content = times(1000 * scale, () => noiseImage(500));
    return JSON.stringify({ content, structuredContent: { content } });
  },
  "1,000 small images in JSON and its text": (scale) => {
    const structuredContent = { icons: times(1000 * scale, () => noiseImage(540).data) };
    return JSON.stringify({ content: [text(JSON.stringify(structuredContent))], structuredContent });
  },
  "40,000 rows with a 19-digit id": (scale) => rowsWithIds(40_000 * scale, 10n ** 18n),
} satisfies Record<string, (scale: number) => string>;

/**
 * The baseline for 19-digit ids: the same rows, with ids that fit a double and whose JSON is just as long.
 */
const smallIds = (scale: number): string =>
  rowsWithIds(40_000 * scale, 10n ** 14n).replaceAll('"id"', '"number"');

interface Usage {
  ms: number;
  MiB: number;
}

const ROUNDS = 3;

/** Takes two results in turn from their JSON to the JSON that the host is sent, as the proxy does. */
async function usages(host: string, jsons: [string, string]): Promise<[Usage, Usage]> {
  const pipe = pipelineFor(host);
  async function usageOf(json: string): Promise<Usage> {
    const peak = watchHeap();
    const start = performance.now();
    const result = await pipe.transform(parseExact(json) as ToolResult);
    Buffer.from(stringifyExact(result));
    const ms = performance.now() - start;
    if (result.isError) throw new Error(`A stage failed for ${host}`);
    return { ms, MiB: peak() / 2 ** 20 };
  }
  // Flat strings, like those off the wire.
  const [first, second] = jsons.map((json) => Buffer.from(json).toString()) as [string, string];
  await usageOf(second);
  const rounds: [Usage, Usage][] = [];
  for (let round = 0; round < ROUNDS; round++) rounds.push([await usageOf(first), await usageOf(second)]);
  const middle = (index: 0 | 1): Usage => ({
    ms: median(rounds.map((round) => round[index].ms)),
    MiB: median(rounds.map((round) => round[index].MiB)),
  });
  return [middle(0), middle(1)];
}

/**
 * Chooses two sizes on the same side of the host's limits, because passing a result on and cutting it are
 * different work.
 */
export async function growth(shape: keyof typeof SHAPES, host: string): Promise<[Usage, Usage]> {
  for (const scale of [1, 0.7, 0.4, 2]) {
    const [large, small] = [SHAPES[shape](10 * scale), SHAPES[shape](scale)];
    const isSameWork = (await storedTypes(host, small)) === (await storedTypes(host, large));
    if (isSameWork) return usages(host, [large, small]);
  }
  throw new Error(`A limit of ${host} lies between the two sizes of ${shape}`);
}

export function digits(host: string): Promise<[Usage, Usage]> {
  return usages(host, [SHAPES["40,000 rows with a 19-digit id"](10), smallIds(10)]);
}

/** Returns a row for time and a row for memory. Each shows the host with the largest ratio. */
function worstRows(name: string, target: number, measure: (host: string) => [Usage, Usage]): Row[] {
  const all = HOSTS.map((host) => ({ host, pair: measure(host) }));
  return (["ms", "MiB"] as const).map((unit) =>
    all
      .map(({ host, pair: [{ [unit]: cost }, { [unit]: baseline }] }) => ({
        name: `${name}: ${unit === "ms" ? "time" : "memory"} (${host})`,
        cost,
        baseline,
        ratio: cost / baseline,
        target,
        unit,
      }))
      .reduce((worst, row) => (row.ratio > worst.ratio ? row : worst)),
  );
}

export function run(): Row[] {
  const rows = Object.keys(SHAPES).flatMap((shape) =>
    worstRows(`ten times ${shape}`, 15, (host) => inChild(import.meta.url, "growth", shape, host)),
  );
  const forDigits = worstRows("400,000 ids of 19 digits, against 15", 2, (host) =>
    inChild(import.meta.url, "digits", host),
  );
  return [...rows, ...forDigits.filter(({ unit }) => unit === "MiB")];
}
