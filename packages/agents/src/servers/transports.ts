import type { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { SSEClientTransport, type SSEClientTransportOptions } from "@modelcontextprotocol/sdk/client/sse.js";
import { StdioClientTransport, type StdioServerParameters } from "@modelcontextprotocol/sdk/client/stdio.js";
import {
  StreamableHTTPClientTransport,
  type StreamableHTTPClientTransportOptions,
} from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import { check } from "@toolpipe/core/internal";
import { rules } from "@toolpipe/core/kit";
import { MCPServer, type MCPServerOptions } from "./server.js";

/**
 * A client for a server that it starts as a child process. Takes the options of the SDK's stdio transport
 * too.
 *
 * @example
 * const server = new MCPServerStdio({ command: "node", args: ["server.js"], useStructuredContent: true });
 */
export class MCPServerStdio extends MCPServer {
  readonly #options: StdioServerParameters;

  constructor(options: MCPServerOptions & StdioServerParameters) {
    check("MCPServerStdio", 'option "command"', options?.command, rules.name);
    super(options, options.command);
    this.#options = options;
  }

  protected override createTransport(): Transport {
    return new StdioClientTransport(this.#options);
  }
}

/** How long a server gets to end its session before the connection is closed anyway. */
const END_SESSION_TIMEOUT_MS = 2000;

/** A client for a server on Streamable HTTP. Takes `url`, and the options of the SDK's transport. */
export class MCPServerStreamableHttp extends MCPServer {
  readonly #url: URL;
  readonly #options: StreamableHTTPClientTransportOptions;

  constructor(options: MCPServerOptions & StreamableHTTPClientTransportOptions & { url: string | URL }) {
    const url = urlIn("MCPServerStreamableHttp", options);
    super(options, url.host);
    this.#url = url;
    this.#options = options;
  }

  protected override createTransport(): Transport {
    return new StreamableHTTPClientTransport(this.#url, this.#options);
  }

  /**
   * Ends the session, so that the server can free it. A server that is slow or unreachable doesn't block
   * closing.
   */
  protected override async disconnect(client: Client): Promise<void> {
    const timer = setTimeout(() => void client.close(), END_SESSION_TIMEOUT_MS);
    await (client.transport as StreamableHTTPClientTransport | undefined)?.terminateSession().catch(() => {});
    clearTimeout(timer);
    await client.close();
  }
}

/**
 * A client for a server on the older HTTP+SSE transport. Takes `url`, and the options of the SDK's transport.
 */
export class MCPServerSSE extends MCPServer {
  readonly #url: URL;
  readonly #options: SSEClientTransportOptions;

  constructor(options: MCPServerOptions & SSEClientTransportOptions & { url: string | URL }) {
    const url = urlIn("MCPServerSSE", options);
    super(options, url.host);
    this.#url = url;
    this.#options = options;
  }

  protected override createTransport(): Transport {
    return new SSEClientTransport(this.#url, this.#options);
  }
}

function urlIn(owner: string, options: { url: string | URL } | undefined): URL {
  const url = String(options?.url);
  check(owner, 'option "url"', options?.url, {
    takes: "an http or https URL",
    test: () => /^https?:\/\//i.test(url) && URL.canParse(url),
  });
  return new URL(url);
}
