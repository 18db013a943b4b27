// Answers the queries of `read_result` when they come in a resource URI, as in
// `toolpipe://store/ID?lines=1-200`. A host may deny its model a tool that the user has not allowed by name,
// and still let it read any resource.
import type { Incomplete, ReadResourceResult, RequestContext, Store, ToolResult } from "@toolpipe/core";
import { linkError } from "@toolpipe/core/internal";
import { INVALID_PARAMS } from "@toolpipe/core/jsonrpc";
import { addedText, isText } from "@toolpipe/core/kit";
import { type CutContext, shorten } from "../cut/shorten.js";
import { BudgetMeter } from "../meter.js";
import type { BudgetSettings } from "../options.js";
import { storedText } from "./open-stored.js";
import { readQuery } from "./query.js";
import { answerFrom } from "./read-result.js";
import { StoredText } from "./stored-text.js";
import { parseUriQuery } from "./uri-query.js";

/** Reserves room for the text that a host adds around a resource, such as the server's name. */
const HOST_PADDING = " ".repeat(128);

export interface ResourceQuery {
  uri: string;
  id: string;
  /** What follows the `?` in the URI. */
  query: string;
  /** Passes the request on to the inner stages and the server, for an id that this store doesn't have. */
  askInnerStages(): Promise<ReadResourceResult | Incomplete>;
}

export async function queryResource(
  { uri, id, query: written, askInnerStages }: ResourceQuery,
  store: Store,
  given: BudgetSettings,
  context: RequestContext,
): Promise<ReadResourceResult | Incomplete> {
  const address = parseUriQuery(written);
  const remarks = address.remark ? [address.remark] : [];
  const textsOf = ({ content }: ToolResult): string[] => content.filter(isText).map(({ text }) => text);
  const asContents = (result: ToolResult): ReadResourceResult => {
    const [first = "", ...rest] = [...textsOf(result), ...remarks];
    const texts = [result.isError ? `[The query failed.] ${first}` : first, ...rest];
    return { contents: texts.map((text) => ({ uri, mimeType: "text/plain", text })) };
  };
  // Builds the text that is measured. Some hosts show their model the response's JSON, and others count its
  // lines. So each escaped line break is replaced by a real one and a space, which keeps the length.
  const asShown = (result: ToolResult): ToolResult => ({
    content: [
      addedText(HOST_PADDING + JSON.stringify({ uri, ...asContents(result) }).replaceAll("\\n", " \n")),
    ],
  });
  const settings = { ...given, maxBytes: Math.min(given.maxBytes, given.maxMessageBytes) };
  const cutContext: CutContext = {
    settings,
    meter: new BudgetMeter(settings, asShown),
    context,
    askedBy: "resource",
  };

  function answer(result: ToolResult): ReadResourceResult {
    // A wrong query is normally a JSON-RPC error. But Claude Code and OpenCode hide an error's message from
    // their model, which then couldn't fix its query, so with `readsResources` the message is returned as
    // text.
    if (!result.isError || settings.readsResources) return asContents(result);
    throw linkError(INVALID_PARAMS, [...textsOf(result), ...remarks].join("\n"), uri, "bad-query");
  }
  const refuse = (reason: string): ReadResourceResult =>
    answer({ content: [addedText(reason)], isError: true });

  const query = address.fault ?? readQuery({ ...address.values, id });
  if (typeof query === "string") return refuse(query);
  const stored = await storedText(store, query.id, context);
  if (stored instanceof StoredText) return answer(await answerFrom(stored, query, cutContext));
  if (!("refusal" in stored))
    return refuse("That address is a file's, which takes no query. Read it without one.");
  if (stored.isDamaged) return refuse(stored.refusal);

  // An inner `budget` may have a larger limit, so its response may have to be cut too.
  const inner = await askInnerStages();
  const items = Array.isArray(inner.contents) ? inner.contents : [];
  const content = items.flatMap((item) => (typeof item?.text === "string" ? addedText(item.text) : []));
  return cutContext.meter.fits({ content })
    ? inner
    : asContents(await shorten({ content }, { ...cutContext, preview: {} }));
}
