import type { Context, Store, ToolResult } from "@toolpipe/core";
import { asksForPdfPage, innerId, isOwnEntry, middlewareAround, PAGE_HOOK } from "@toolpipe/core/internal";
import { errorResult, isRecord } from "@toolpipe/core/kit";
import type { Cutting } from "../cut/shorten.js";
import { MAX_DATA_LENGTH } from "../query/jobs.js";
import { runReading } from "../query/pool.js";
import { codePointStart, quoted } from "../slice.js";
import { type Answer, fitAnswer, stopped } from "./answer.js";
import { diffAnswer } from "./diff-answer.js";
import { jqAnswer } from "./jq-answer.js";
import { mapAnswer } from "./map-answer.js";
import { type Refusal, storedText } from "./open-stored.js";
import { page } from "./page.js";
import { type Query, readQuery } from "./query.js";
import { readerFor } from "./reader-tool.js";
import { fitRemarks } from "./remarks.js";
import { matchesResult } from "./search.js";
import { StoredText } from "./stored-text.js";
import { excerptAnswer, excerptFor, grepAnswer } from "./text-answer.js";

/** Answers `read_result` within the budget, or says why this store can't. */
export async function readResult(
  args: unknown,
  store: Store,
  cutting: Cutting<Context>,
): Promise<ToolResult | Refusal> {
  const { settings, context } = cutting;
  const query = readQuery(isRecord(args) ? args : {});
  if (typeof query === "string") return { refusal: query };
  const stored = await storedText(store, query.id, context);
  if ("refusal" in stored) return stored;
  if (stored instanceof StoredText) return answerFrom(stored, query, cutting);

  const request = { reader: readerFor(store, settings), entry: stored, id: query.id, page: query.page };
  for (const stage of middlewareAround(context)) {
    const answer = stage[PAGE_HOOK]?.(request, context);
    if (answer) return answer;
  }
  // An entry of toolpipe's own, such as a plan of tiles, may be that of a hop further in that shares the store. Such a hop
  // may also draw a PDF's page.
  return { refusal: NO_RESULT, isOwn: !isOwnEntry(stored) && !asksForPdfPage(request) };
}

const NO_RESULT =
  "That id is a file's; read it as a resource. To read on in a text, use the id in the note that ends its result.";

/** Answers a query on a stored text, within the budget. */
export async function answerFrom(stored: StoredText, query: Query, cutting: Cutting): Promise<ToolResult> {
  const { settings, meter, context, askedBy } = cutting;
  const { text, blocks } = stored;
  const refuse = (reason: string): Promise<ToolResult> =>
    fitAnswer({ text: reason, isError: true }, query.remarks, cutting);
  const others = await openAll(query.diff === undefined ? query.also : [query.diff], cutting);
  if (typeof others === "string") return refuse(others);
  const inherited = [stored, ...others].flatMap(({ remarks }) => remarks);
  const fit = (answer: Answer): Promise<ToolResult> =>
    fitAnswer(
      { ...answer, remarks: [...new Set([...inherited, ...(answer.remarks ?? [])])] },
      query.remarks,
      cutting,
    );
  const excerpt = excerptFor(text, query);
  if (typeof excerpt === "string") return (await answerFromInner(stored, query, cutting)) ?? refuse(excerpt);
  if (query.map) return fit(await mapAnswer(stored, query.id, excerpt, cutting));
  if (query.diff !== undefined) return fit(await diffAnswer(stored, others[0] as StoredText, query, cutting));
  if (query.jq !== undefined) return fit(await jqAnswer([stored, ...others], excerpt, query.jq, cutting));
  if (query.grep !== undefined) return fit(await grepAnswer(stored, excerpt, query, cutting));
  if (excerpt) return fit(excerptAnswer(text, excerpt, query));

  if (query.offset > text.length)
    return errorResult(`offset is past the end: the result has ${text.length} characters.`);
  const start = codePointStart(text, query.offset);
  const advice = fitRemarks([...stored.remarks, ...query.remarks], meter, settings.toolName);
  if (query.search !== undefined) {
    const places = await stored.places(context);
    const found = await runReading(
      { kind: "search", text, blocks, needle: query.search, start, places },
      context,
    );
    if (!("value" in found)) return fit({ ...stopped(found, "Ask with lines or offset."), note: undefined });
    const { listed, count } = found.value;
    if (listed.length > 0) return matchesResult(found.value, { total: text.length, advice }, meter);
    return fit({
      text: `[No match from offset ${start} on.${count > 0 ? ` Before it there are ${count}.` : ""}]`,
    });
  }
  // Two code units hold any character, so that a page always moves on.
  const facts = {
    total: text.length,
    tool: settings.toolName,
    id: query.id,
    ...(askedBy === "resource" && { resource: "only" as const }),
    advice,
    start,
    maxLength: Math.max(query.pageLength, 2),
  };
  return page(text.slice(start), facts, meter).result;
}

/** The texts of the other results that a query names, or why this caller can't have one of them. */
async function openAll(ids: string[], { settings, context }: Cutting): Promise<StoredText[] | string> {
  const texts: StoredText[] = [];
  let length = 0;
  for (const id of ids) {
    const other = await storedText(settings.store as Store, id, context);
    if (!(other instanceof StoredText))
      return `${quoted(id)} can't be queried with this result. ${"refusal" in other ? other.refusal : NO_RESULT}`;
    texts.push(other);
    length += other.text.length;
    if (length > MAX_DATA_LENGTH)
      return `These results have over ${MAX_DATA_LENGTH} characters in all, too many for one query.`;
  }
  return texts;
}

/** Lines past a result's end can only be those of the text inside it, whose outline its map has. */
async function answerFromInner(
  stored: StoredText,
  query: Query,
  cutting: Cutting,
): Promise<ToolResult | undefined> {
  const inner = query.lines && (await stored.inner(cutting.context));
  if (!inner || !("value" in inner) || !inner.value) return undefined;
  const id = innerId(query.id, 1);
  const remarks = [
    ...query.remarks,
    `The result itself has no such lines, so they are taken from the text inside it, ${id}.`,
  ];
  return answerFrom(inner.value, { ...query, id, remarks }, cutting);
}
