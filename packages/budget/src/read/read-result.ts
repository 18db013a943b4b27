import type { Context, Store, ToolResult } from "@toolpipe/core";
import { asksForPdfPage, middlewareAround, PAGE_HOOK } from "@toolpipe/core/internal";
import { errorResult, isRecord } from "@toolpipe/core/kit";
import type { Cutting } from "../cut/shorten.js";
import { runReading } from "../query/pool.js";
import { codePointStart } from "../slice.js";
import { type Answer, fitAnswer, stopped } from "./answer.js";
import { isOwnEntry } from "./entries.js";
import { jqAnswer } from "./jq-answer.js";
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
  const stored = await storedText(store, query.storeId, context);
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
  const fit = (answer: Answer): Promise<ToolResult> =>
    fitAnswer({ ...answer, remarks: [...stored.remarks, ...(answer.remarks ?? [])] }, query.remarks, cutting);
  const excerpt = excerptFor(text, query);
  if (typeof excerpt === "string") return fitAnswer({ text: excerpt, isError: true }, query.remarks, cutting);
  if (query.jq !== undefined) return fit(await jqAnswer(stored, excerpt, query.jq, cutting));
  if (query.grep !== undefined) return fit(await grepAnswer(text, excerpt, query, cutting));
  if (excerpt) return fit(excerptAnswer(text, excerpt, query));

  if (query.offset > text.length)
    return errorResult(`offset is past the end: the result has ${text.length} characters.`);
  const start = codePointStart(text, query.offset);
  const advice = fitRemarks([...stored.remarks, ...query.remarks], meter, settings.toolName);
  if (query.search !== undefined) {
    const found = await runReading({ kind: "search", text, blocks, needle: query.search, start }, context);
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
