import type { Tool } from "@toolpipe/core";
import { withSenderMeta } from "@toolpipe/core/internal";
import type { Fields, Request } from "@toolpipe/core/jsonrpc";
import { allPages, isRecord, toolsOn } from "@toolpipe/core/kit";

/**
 * A cache of the tool definitions from `tools/list`. A tool's schema says which of its arguments have to be
 * repeated in `Mcp-Param-*` HTTP headers.
 */
export class ListedTools {
  readonly #tools = new Map<unknown, Tool>();
  /** The names of the tools that were listed since the list last changed. */
  readonly #current = new Set<unknown>();

  get(name: unknown): Tool | undefined {
    return this.#tools.get(name);
  }

  isCurrent(name: unknown): boolean {
    return this.#current.has(name);
  }

  /** Caches the tools in one `tools/list` result. */
  addPage(page: unknown): void {
    for (const tool of isRecord(page) ? toolsOn([page]) : []) {
      this.#tools.set(tool.name, tool);
      this.#current.add(tool.name);
    }
  }

  /** Marks all definitions as stale. They remain available, in case a new listing is slow. */
  markStale(): void {
    this.#current.clear();
  }

  /**
   * Lists all tools again, on behalf of the client that sent `clientRequest`. `ask` sends one
   * `tools/list` request and returns its result.
   */
  async refresh(clientRequest: Request, ask: (params: Fields) => Promise<Fields | undefined>): Promise<void> {
    const pages = await allPages((params) => ask(withSenderMeta(clientRequest, params))).catch(() => []);
    for (const page of pages) this.addPage(page);
  }
}
