// The queries of `read_result`, asked in the address of a stored result. A host may refuse its model a tool that the
// user has not allowed by name, and still let it read any resource.
import type { Incomplete, ReadResourceResult, RequestContext, Store, ToolResult } from "@toolpipe/core";
import { linkError } from "@toolpipe/core/internal";
import { INVALID_PARAMS } from "@toolpipe/core/jsonrpc";
import { addedText, isText } from "@toolpipe/core/kit";
import { type Cutting, shorten } from "../cut/shorten.js";
import { Meter } from "../meter.js";
import type { Settings } from "../options.js";
import { readAddress } from "./address.js";
import { storedText } from "./open-stored.js";
import { readQuery } from "./query.js";
import { answerFrom } from "./read-result.js";
import { StoredText } from "./stored-text.js";

/** Room for what a host writes round a resource, such as the server's name. */
const HOST_WORDS = " ".repeat(128);

export interface ResourceQuery {
  uri: string;
  id: string;
  /** What follows the `?` in the URI. */
  query: string;
  /** Asks further in, for an id that this store doesn't have. */
  askInward(): Promise<ReadResourceResult | Incomplete>;
}

export async function queryResource(
  { uri, id, query: written, askInward }: ResourceQuery,
  store: Store,
  given: Settings,
  context: RequestContext,
): Promise<ReadResourceResult | Incomplete> {
  const address = readAddress(written);
  const remarks = address.remark ? [address.remark] : [];
  const textsOf = ({ content }: ToolResult): string[] => content.filter(isText).map(({ text }) => text);
  const asContents = (result: ToolResult): ReadResourceResult => {
    const [first = "", ...rest] = [...textsOf(result), ...remarks];
    const texts = [result.isError ? `[The query failed.] ${first}` : first, ...rest];
    return { contents: texts.map((text) => ({ uri, mimeType: "text/plain", text })) };
  };
  // Some hosts show their model the answer's JSON, and others count its lines. This text is as long as both.
  const asShown = (result: ToolResult): ToolResult => ({
    content: [
      addedText(HOST_WORDS + JSON.stringify({ uri, ...asContents(result) }).replaceAll("\\n", " \n")),
    ],
  });
  const settings = { ...given, maxBytes: Math.min(given.maxBytes, given.maxMessageBytes) };
  const cutting: Cutting = { settings, meter: new Meter(settings, asShown), context, askedBy: "resource" };

  function answer(result: ToolResult): ReadResourceResult {
    // Claude Code and OpenCode keep the message of a failed read from their model, which then couldn't mend its query.
    if (!result.isError || settings.readsResources) return asContents(result);
    throw linkError(INVALID_PARAMS, [...textsOf(result), ...remarks].join("\n"), uri, "bad-query");
  }
  const refuse = (reason: string): ReadResourceResult =>
    answer({ content: [addedText(reason)], isError: true });

  const query = address.fault ?? readQuery({ ...address.values, id });
  if (typeof query === "string") return refuse(query);
  const stored = await storedText(store, query.id, context);
  if (stored instanceof StoredText) return answer(await answerFrom(stored, query, cutting));
  if (!("refusal" in stored))
    return refuse("That address is a file's, which takes no query. Read it without one.");
  if (stored.isDamaged) return refuse(stored.refusal);

  // A budget further in may have a larger limit.
  const inner = await askInward();
  const items = Array.isArray(inner.contents) ? inner.contents : [];
  const content = items.flatMap((item) => (typeof item?.text === "string" ? addedText(item.text) : []));
  return cutting.meter.fits({ content })
    ? inner
    : asContents(await shorten({ content }, { ...cutting, outline: {} }));
}
