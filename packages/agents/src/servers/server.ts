import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import type { RequestOptions } from "@modelcontextprotocol/sdk/shared/protocol.js";
import type { Transport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { Meta, Pipeline, Tool, ToolResult } from "@toolpipe/core";
import { checkOptions, isRecord, rules } from "@toolpipe/core/kit";
import { allTools, withCappedTimeout } from "../clients/connection.js";
import { refuseAgentOptions, refuseAsAgentServer } from "./mix-ups.js";

export interface MCPServerOptions {
  /** The server's name in error messages. By default, its command or the host of its URL. */
  name?: string;
  /**
   * Whether function tools return the structured content after the content. Off by default, because most
   * servers repeat it as text, and the model would get it twice. Turn it on for a server that sends only
   * structured content, or use a `pipeline` with `structuredMerger()`, which adds the data only where it is
   * missing.
   */
  useStructuredContent?: boolean;
  /** Runs every call and result through this pipeline. */
  pipeline?: Pipeline;
}

/** The SDK's request options (`signal`, `timeout`, `onprogress`), and the request's `_meta`. */
export interface CallOptions extends RequestOptions {
  _meta?: Meta;
}

/** A client for one MCP server, whose calls return the whole result. Each subclass provides a transport. */
export abstract class MCPServer {
  readonly name: string;
  readonly useStructuredContent: boolean;
  readonly #pipeline: Pipeline | undefined;
  #connection: { client: Client; ready: Promise<void> } | undefined;

  static {
    refuseAsAgentServer(MCPServer.prototype);
  }

  constructor(options: MCPServerOptions, defaultName: string) {
    const { name, useStructuredContent, pipeline } = options;
    refuseAgentOptions(new.target.name, options);
    checkOptions(
      new.target.name,
      { name, useStructuredContent, pipeline },
      {
        name: rules.name,
        useStructuredContent: rules.boolean,
        pipeline: {
          takes: "the result of pipeline([…])",
          test: (value) => isRecord(value) && "attach" in value,
        },
      },
    );
    this.name = name ?? defaultName;
    this.useStructuredContent = useStructuredContent ?? false;
    this.#pipeline = pipeline;
  }

  protected abstract createTransport(): Transport;

  /**
   * Connects, unless already connected. After `close`, a failure or the server's exit, it opens a new
   * connection.
   */
  async connect(): Promise<void> {
    this.#connection ??= this.#open();
    await this.#connection.ready;
  }

  /** Closes the connection, if there is one. */
  async close(): Promise<void> {
    const connection = this.#connection;
    this.#connection = undefined;
    if (connection) await this.disconnect(connection.client);
  }

  /** The tools on all pages of the listing. */
  async listTools(options?: RequestOptions): Promise<Tool[]> {
    const client = await this.#client();
    return allTools((params) => client.listTools(params, withCappedTimeout(options)));
  }

  /** Calls a tool, and returns its whole result: content, structured content, `isError` and `_meta`. */
  async callTool(
    name: string,
    args?: Record<string, unknown> | null,
    { _meta, ...options }: CallOptions = {},
  ): Promise<ToolResult<Record<string, unknown>>> {
    const client = await this.#client();
    const result = await client.callTool(
      { name, arguments: args ?? {}, ...(_meta && { _meta }) },
      undefined,
      withCappedTimeout(options),
    );
    return result as ToolResult<Record<string, unknown>>;
  }

  protected disconnect(client: Client): Promise<void> {
    return client.close();
  }

  #open(): { client: Client; ready: Promise<void> } {
    const client = new Client({ name: "toolpipe", version: "1.0.0" });
    this.#pipeline?.attach(client);
    const forget = (): void => {
      if (this.#connection?.client === client) this.#connection = undefined;
    };
    client.onclose = forget;
    const ready = client.connect(this.createTransport()).catch(async (error: unknown) => {
      forget();
      await client.close(); // An SSE transport would otherwise keep trying.
      throw error;
    });
    return { client, ready };
  }

  async #client(): Promise<Client> {
    if (!this.#connection)
      throw new Error(`The MCP server "${this.name}" is not connected; call connect() first`);
    const { client, ready } = this.#connection;
    await ready;
    return client;
  }
}
