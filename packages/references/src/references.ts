import {
  type Context,
  isComplete,
  type Middleware,
  type MiddlewareDescription,
  type Next,
  type Outcome,
  type Rule,
  type Store,
  type ToolCall,
} from "@toolpipe/core";
import { check, isReader, NOTICE_KEY, type OwnMiddleware, REFERENCES_HOOK } from "@toolpipe/core/internal";
import {
  addedText,
  appendBlocks,
  atLeast,
  checkOptions,
  explain,
  globMatcher,
  jsonSize,
  mapStrings,
  mapTools,
  rules,
  storeRule,
} from "@toolpipe/core/kit";
import { referencesIn } from "./address.js";
import { type Content, tooLarge } from "./content.js";
import { absolute, fromFolders } from "./from-folders.js";
import { fromStore } from "./from-store.js";
import { lineFor, withReferences } from "./listing.js";
import { callsReader, refuse, resolvesFurtherIn } from "./refuse.js";

export interface ReferencesOptions {
  /** The store that results are cut into. */
  store: Store;
  /** The folders whose files may be passed, with all the folders in them. None. */
  folders?: string[];
  /** Globs for the tools that take references. All. */
  tools?: string | string[];
  /** The most bytes of JSON that a call's references may stand for. 10 MB, since an SDK's server on stdio hangs up at 10 MiB. */
  maxBytes?: number;
}

const foldersRule: Rule = {
  takes: "an array of paths",
  test: (value) => Array.isArray(value) && value.every(rules.name.test),
  schema: { type: "array", items: rules.name.schema },
};
const optionRules = { store: storeRule, folders: foldersRule, tools: rules.globs, maxBytes: atLeast(1) };

export const description: MiddlewareDescription = { name: "references", options: optionRules };

const OTHER_TOOL = {
  refusal:
    'This tool takes no references: the option "tools" of references leaves it out. Give the content itself.',
  isUnknown: true,
};

/**
 * Replaces an argument that is the address of a stored result, or of a file, with its content. A model then needn't retype
 * that. A host's user approves the address, and doesn't see the content.
 *
 * @example
 * const store = memoryStore();
 * pipeline([forHost(undefined, { store }), references({ store, folders: ["./uploads"] })]).attach(server);
 */
export function references(options: ReferencesOptions): Middleware {
  const {
    store,
    folders: given = [],
    tools = "*",
    maxBytes = 10_000_000,
  } = checkOptions("references", options, optionRules);
  check("references", 'option "store"', store, storeRule);
  const settings = { store, folders: given.map(absolute), maxBytes };
  const takesReferences = globMatcher(tools);
  const line = lineFor(settings.folders);

  async function resolve(
    found: ReturnType<typeof referencesIn>,
    call: ToolCall,
    next: Next,
    context: Context,
  ): Promise<Outcome> {
    if (await callsReader(context)) return next(call);
    const contents = new Map<string, Content>();
    let bytes = 0;
    for (const { reference, text, argument } of found) {
      const content = !takesReferences(call.name)
        ? OTHER_TOOL
        : (contents.get(text) ??
          (await ("path" in reference
            ? fromFolders(reference, settings)
            : fromStore(reference, settings, context))));
      if ("refusal" in content) {
        if (content.isUnknown && (await resolvesFurtherIn(context))) continue;
        return refuse(argument, content.refusal, context);
      }
      bytes += jsonSize(content.text);
      if (bytes > maxBytes) return refuse(argument, tooLarge(maxBytes).refusal, context);
      contents.set(text, content);
    }
    const args = mapStrings(
      call.arguments,
      (text) => contents.get(text)?.text ?? text,
    ) as ToolCall["arguments"];
    const outcome = await next({ ...call, arguments: args });
    const remarks = [...new Set([...contents.values()].flatMap(({ remarks = [] }) => remarks))];
    if (remarks.length === 0 || !isComplete(outcome)) return outcome;
    explain(context, "the query in a reference may not have given what it seems to");
    const note = addedText(remarks.map((remark) => `[On the reference in this call: ${remark}]`).join("\n"));
    return appendBlocks(outcome, [Object.assign(note, { _meta: { [NOTICE_KEY]: "remark" } })]);
  }

  const middleware: OwnMiddleware = {
    name: "references",
    [REFERENCES_HOOK]: () => store,
    listTools: async (params, next) =>
      mapTools(await next(params), (tool) =>
        takesReferences(String(tool.name)) && !isReader(tool) ? withReferences(tool, line) : tool,
      ),
    callTool(call, next, context) {
      const found = referencesIn(call.arguments);
      return found.length === 0 ? next(call) : resolve(found, call, next, context);
    },
  };
  return middleware;
}
