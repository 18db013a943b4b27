import type { ToolResult } from "@toolpipe/core";
import { PROXY_KEY } from "@toolpipe/core/internal";
import {
  CLIENT_CAPABILITIES_KEY,
  CLIENT_INFO_KEY,
  errorResponse,
  type Fields,
  isRequest,
  METHOD_NOT_FOUND,
  type Message,
  PROTOCOL_VERSION_KEY,
} from "@toolpipe/core/jsonrpc";
import { allPages, isRecord } from "@toolpipe/core/kit";
import { createProxy, type ProxyOptions, type ProxyTransport, type WireFault } from "@toolpipe/proxy";
import { logToStderr, OwnRequests, within } from "@toolpipe/proxy/kit";
import type { ProxyCommandSettings } from "../proxy/settings.js";
import { serverOptionsOf } from "../target.js";
import { version } from "../usage.js";
import { UsageError } from "../usage-error.js";
import { CHECKER_NAME } from "./proxy-mark.js";

const PROTOCOL_VERSIONS = { withSessions: "2025-11-25", stateless: "2026-07-28" };
/** The JSON-RPC error code of a server that doesn't support the requested protocol version. */
const UNSUPPORTED_VERSION = -32_022;

type CheckedServers = Pick<ProxyCommandSettings, "targets"> &
  Partial<Pick<ProxyCommandSettings, "prefixNames" | "inheritEnv">>;

/**
 * The minimal MCP client of `toolpipe check`, which returns each response exactly as the server sent it. An
 * SDK client would strip or reject the very faults that the check looks for. It connects through an
 * in-process proxy with no stages.
 */
export class BareClient {
  protocolVersion = PROTOCOL_VERSIONS.withSessions;
  /** The faults in the server's output, such as noise on stdout, that the in-process proxy had to fix. */
  readonly wireFaults = new Set<WireFault>();
  readonly #transport: ProxyTransport;
  readonly #requests = new OwnRequests((message) => this.#send(message));
  readonly #timeoutSeconds: number;
  /** The `_meta` that goes with every request on protocol version 2026-07-28, which has no handshake. */
  #requestMeta: Fields | undefined;

  private constructor(options: ProxyOptions, timeoutSeconds: number) {
    this.#timeoutSeconds = timeoutSeconds;
    // A server that dies is a finding, which a restart would hide.
    this.#transport = createProxy({
      ...options,
      maxRestarts: 0,
      onWireFault: ({ fault }) => this.wireFaults.add(fault),
    }).transport();
    this.#transport.onmessage = (message) => this.#receive(message as Message);
  }

  static async connect(
    { targets, prefixNames, inheritEnv }: CheckedServers,
    timeoutSeconds: number,
    name = CHECKER_NAME,
  ): Promise<BareClient> {
    const servers = await serverOptionsOf(targets, { opensBrowser: false, log: logToStderr });
    const client = new BareClient({ servers, prefixNames, inheritEnv }, timeoutSeconds);
    await client.#transport.start();
    await client.#connectToServer(name).catch(async (error: unknown) => {
      await client.close();
      throw error;
    });
    return client;
  }

  /** Sends a request and returns the response, or `undefined` if none comes in time. */
  ask(method: string, params: Fields = {}, seconds = this.#timeoutSeconds): Promise<Message | undefined> {
    const _meta = this.#requestMeta && { ...(params._meta as Fields), ...this.#requestMeta };
    return within(seconds * 1000, this.#requests.ask(method, _meta ? { ...params, _meta } : params));
  }

  /**
   * Sends a request that the check can't do without, and returns its result. Throws on an error or a timeout.
   */
  async require(method: string, params?: Fields): Promise<ToolResult> {
    return this.#resultOf(method, await this.ask(method, params));
  }

  /**
   * Returns every page of `tools/list`. The `_meta` key asks a toolpipe proxy, if there is one, to mark its
   * tools.
   */
  listPages(): Promise<Fields[]> {
    return allPages(async (params) => {
      const response = await this.ask("tools/list", { ...params, _meta: { [PROXY_KEY]: true } });
      return response?.error?.code === METHOD_NOT_FOUND ? undefined : this.#resultOf("tools/list", response);
    });
  }

  close(): Promise<void> {
    return this.#transport.close();
  }

  /**
   * Sends `initialize`, and falls back to `server/discover` if the server supports only the stateless
   * protocol.
   */
  async #connectToServer(name: string): Promise<void> {
    const clientInfo = { name, version: version() };
    const params = { protocolVersion: PROTOCOL_VERSIONS.withSessions, capabilities: {}, clientInfo };
    // Allow at least five seconds, since a server may be slow to start however short `--timeout` is.
    const response = await this.ask("initialize", params, Math.max(this.#timeoutSeconds, 5));
    if (response?.error?.code !== UNSUPPORTED_VERSION) {
      this.protocolVersion = String(this.#resultOf("initialize", response).protocolVersion);
      return this.#send({ jsonrpc: "2.0", method: "notifications/initialized" });
    }
    this.protocolVersion = PROTOCOL_VERSIONS.stateless;
    this.#requestMeta = {
      [PROTOCOL_VERSION_KEY]: PROTOCOL_VERSIONS.stateless,
      [CLIENT_INFO_KEY]: clientInfo,
      [CLIENT_CAPABILITIES_KEY]: {},
    };
    await this.require("server/discover");
  }

  #resultOf(method: string, response: Message | undefined): ToolResult {
    if (!response) throw new UsageError(`${method} got no response in time; raise --timeout to wait longer`);
    if (!isRecord(response.result))
      throw new UsageError(`${method} failed: ${response.error?.message ?? "it has no result"}`);
    return response.result as ToolResult;
  }

  #send(message: Message): void {
    void this.#transport.send(message);
  }

  #receive(message: Message): void {
    if (this.#requests.take(message) || !isRequest(message)) return;
    const { id, method } = message;
    this.#send(
      method === "ping"
        ? { jsonrpc: "2.0", id, result: {} }
        : errorResponse(id, METHOD_NOT_FOUND, "Method not found"),
    );
  }
}
