import type { Tool } from "@toolpipe/core";
import { asCaller } from "@toolpipe/core/internal";
import type { Fields, Request } from "@toolpipe/core/jsonrpc";
import { allPages, isRecord, toolsOn } from "@toolpipe/core/kit";

/** The tools as they were last listed, for the arguments that `Mcp-Param-*` headers repeat. */
export class ListedTools {
  readonly #tools = new Map<unknown, Tool>();
  /** The names that were listed since the last change. */
  readonly #current = new Set<unknown>();

  get(name: unknown): Tool | undefined {
    return this.#tools.get(name);
  }

  isCurrent(name: unknown): boolean {
    return this.#current.has(name);
  }

  note(page: unknown): void {
    for (const tool of isRecord(page) ? toolsOn([page]) : []) {
      this.#tools.set(tool.name, tool);
      this.#current.add(tool.name);
    }
  }

  /** They still stand in while a new listing is slow to come. */
  outdate(): void {
    this.#current.clear();
  }

  /** Lists them anew, in the name of a request's sender. `ask` gives the result of one `tools/list`. */
  async renew(served: Request, ask: (params: Fields) => Promise<Fields | undefined>): Promise<void> {
    const pages = await allPages((params) => ask(asCaller(served, params))).catch(() => []);
    for (const page of pages) this.note(page);
  }
}
