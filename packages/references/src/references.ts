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
import {
  check,
  isReader,
  type MiddlewareWithInternalHooks,
  NOTICE_KEY,
  REFERENCES_HOOK,
} from "@toolpipe/core/internal";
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
import { type ReferenceContent, tooLarge } from "./content.js";
import { fromFolders, toAbsolutePath } from "./from-folders.js";
import { fromStore } from "./from-store.js";
import { referenceHint, withReferences } from "./listing.js";
import { callsReader, refuse, resolvesFurtherIn } from "./refuse.js";

export interface ReferencesOptions {
  /** The store that holds cut results: the one given to `budget` or `forHost`. The proxy supplies its own. */
  store: Store;
  /**
   * The folders whose files may be passed, including their subfolders. The default is none. Every caller of
   * the server may pass every file in them. A path is checked after its symbolic links and `..` are resolved.
   * Files need Node, Deno or Bun.
   */
  folders?: string[];
  /**
   * Globs for the tools that take references. The default is all tools. A call to any other tool is refused
   * if it has a reference. A model can send any stored result or allowed file to these tools, so name only
   * those that you trust with that.
   */
  tools?: string | string[];
  /**
   * The most content that the references of one call may expand to, in bytes of JSON. The default is
   * 10,000,000, since an SDK server on stdio hangs up at 10 MiB.
   */
  maxBytes?: number;
}

const foldersRule: Rule = {
  takes: "an array of paths",
  test: (value) => Array.isArray(value) && value.every(rules.name.test),
  schema: { type: "array", items: rules.name.schema },
};
const optionRules = { store: storeRule, folders: foldersRule, tools: rules.globs, maxBytes: atLeast(1) };

/** The name and option rules by which the proxy offers this middleware, as in `--use references`. */
export const description: MiddlewareDescription = { name: "references", options: optionRules };

const OTHER_TOOL = {
  refusal:
    'This tool takes no references: the option "tools" of references leaves it out. Give the content itself.',
  isUnknown: true,
};

/**
 * Replaces each reference in a call's arguments with its content, so that a model needn't retype that
 * content. A reference is a string, at any depth, that is nothing but one of these addresses:
 *
 * - `toolpipe://store/ID`: the text of a cut result, or a stored file as base64.
 * - The same with `?lines=10-20`, `?page=2` or `?jq=…`: that slice. This needs `budget` or `forHost` in the
 *   same pipeline.
 * - `toolpipe://file/ABSOLUTE/PATH`: a file in one of `folders`, as text if it is UTF-8 and otherwise as
 *   base64.
 *
 * `as=base64` in the query asks for base64 in any case. If a reference can't be resolved, the call gets an
 * error result and the tool does not run.
 *
 * This is never on by default, because the host's user then approves an address without seeing the content.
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
  const settings = { store, folders: given.map(toAbsolutePath), maxBytes };
  const takesReferences = globMatcher(tools);
  const hint = referenceHint(settings.folders);

  /**
   * Replaces the references in `found` and passes the call on, or refuses the call at the first that fails.
   */
  async function resolve(
    found: ReturnType<typeof referencesIn>,
    call: ToolCall,
    next: Next,
    context: Context,
  ): Promise<Outcome> {
    // An address in the arguments of `read_result` is a text to search for.
    if (await callsReader(context)) return next(call);
    const contents = new Map<string, ReferenceContent>();
    let bytes = 0;
    for (const { reference, text, argument } of found) {
      const content = !takesReferences(call.name)
        ? OTHER_TOOL
        : (contents.get(text) ??
          (await ("path" in reference
            ? fromFolders(reference, settings)
            : fromStore(reference, settings, context))));
      if ("refusal" in content) {
        // Leave the address in place if a toolpipe closer to the tool may know it.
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

  const middleware: MiddlewareWithInternalHooks = {
    name: "references",
    // Tells the pipeline's other stages that references are on, and for which store.
    [REFERENCES_HOOK]: () => store,
    listTools: async (params, next) =>
      mapTools(await next(params), (tool) =>
        takesReferences(String(tool.name)) && !isReader(tool) ? withReferences(tool, hint) : tool,
      ),
    callTool(call, next, context) {
      const found = referencesIn(call.arguments);
      return found.length === 0 ? next(call) : resolve(found, call, next, context);
    },
  };
  return middleware;
}
