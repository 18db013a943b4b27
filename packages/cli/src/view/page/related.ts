// Renders a call's "Related calls" on the page: the earlier calls whose results it uses, and the later calls
// that use its result.
import { sizeInWords } from "../../record/words.js";
import type { CallLink, CallSummary } from "./data.js";
import { element } from "./dom.js";
import { withShowMore } from "./show-more.js";

const WORDS: Record<CallLink["kind"], { back: string; on: string }> = {
  reads: { back: "Reads the result of", on: "Read by" },
  collects: { back: "Collects the result of", on: "Collected by" },
  refers: { back: "Refers to the result of", on: "Referred to by" },
};

/** Returns the index of the earlier call whose result this call reads or collects. */
export function originOf({ links }: CallSummary): number | undefined {
  return links.find(({ kind }) => kind !== "refers")?.call;
}

export function relatedCalls(calls: CallSummary[], index: number): HTMLElement[] {
  const related = (calls[index]?.links ?? []).map(({ kind, call }) => ({ words: WORDS[kind].back, call }));
  for (const [call, { links }] of calls.entries())
    for (const link of links) if (link.call === index) related.push({ words: WORDS[link.kind].on, call });
  if (related.length === 0) return [];
  const lines = withShowMore(related.length, { first: 8, step: 100, noun: "calls" }, (from, to) =>
    related.slice(from, to).map(({ words, call }) => {
      const { tool, preview, got } = calls[call] as CallSummary;
      return element(
        "p",
        "",
        `${words} `,
        Object.assign(element("a", "", `#${call + 1} ${tool}`), { href: `#${call + 1}` }),
        preview && element("span", "faint preview", preview),
        call > index && element("span", "faint", ` · ${sizeInWords(got.text + got.media)}`),
      );
    }),
  );
  return [element("section", "related", element("h3", "", "Related calls"), lines)];
}
