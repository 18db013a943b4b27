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
import { logToStderr, Requests, within } from "@toolpipe/proxy/kit";
import type { Settings } from "../proxy/settings.js";
import { serversOf } from "../target.js";
import { version } from "../usage.js";
import { UsageError } from "../usage-error.js";
import { CHECKER_NAME } from "./proxy-mark.js";

const REVISION = { withSessions: "2025-11-25", stateless: "2026-07-28" };
const UNSUPPORTED_REVISION = -32_022;

type Servers = Pick<Settings, "targets"> & Partial<Pick<Settings, "prefixNames" | "inheritEnv">>;

/** A client that takes each answer as it was sent. An SDK's would strip or reject what is being looked for. */
export class BareClient {
  protocolVersion = REVISION.withSessions;
  /** What the proxy between it and the server has had to mend. */
  readonly wireFaults = new Set<WireFault>();
  readonly #transport: ProxyTransport;
  readonly #requests = new Requests((message) => this.#send(message));
  readonly #timeoutSeconds: number;
  #sender: Fields | undefined;

  private constructor(options: ProxyOptions, timeoutSeconds: number) {
    this.#timeoutSeconds = timeoutSeconds;
    // That a server dies is a finding, which a restart would blur.
    this.#transport = createProxy({
      ...options,
      maxRestarts: 0,
      onWireFault: ({ fault }) => this.wireFaults.add(fault),
    }).transport();
    this.#transport.onmessage = (message) => this.#receive(message as Message);
  }

  static async connect(
    { targets, prefixNames, inheritEnv }: Servers,
    timeoutSeconds: number,
    name = CHECKER_NAME,
  ): Promise<BareClient> {
    const servers = await serversOf(targets, { opensBrowser: false, log: logToStderr });
    const client = new BareClient({ servers, prefixNames, inheritEnv }, timeoutSeconds);
    await client.#transport.start();
    await client.#greet(name).catch(async (error: unknown) => {
      await client.close();
      throw error;
    });
    return client;
  }

  /** Gives the response; `undefined` if none comes in time. */
  ask(method: string, params: Fields = {}, seconds = this.#timeoutSeconds): Promise<Message | undefined> {
    const _meta = this.#sender && { ...(params._meta as Fields), ...this.#sender };
    return within(seconds * 1000, this.#requests.ask(method, _meta ? { ...params, _meta } : params));
  }

  /** Gives the result of a request without which the check can't go on. */
  async require(method: string, params?: Fields): Promise<ToolResult> {
    return this.#resultOf(method, await this.ask(method, params));
  }

  listPages(): Promise<Fields[]> {
    return allPages(async (params) => {
      const response = await this.ask("tools/list", { ...params, _meta: { [PROXY_KEY]: true } });
      return response?.error?.code === METHOD_NOT_FOUND ? undefined : this.#resultOf("tools/list", response);
    });
  }

  close(): Promise<void> {
    return this.#transport.close();
  }

  async #greet(name: string): Promise<void> {
    const clientInfo = { name, version: version() };
    const params = { protocolVersion: REVISION.withSessions, capabilities: {}, clientInfo };
    // A server may be slow to start, however quickly it is expected to answer after that.
    const response = await this.ask("initialize", params, Math.max(this.#timeoutSeconds, 5));
    if (response?.error?.code !== UNSUPPORTED_REVISION) {
      this.protocolVersion = String(this.#resultOf("initialize", response).protocolVersion);
      return this.#send({ jsonrpc: "2.0", method: "notifications/initialized" });
    }
    this.protocolVersion = REVISION.stateless;
    this.#sender = {
      [PROTOCOL_VERSION_KEY]: REVISION.stateless,
      [CLIENT_INFO_KEY]: clientInfo,
      [CLIENT_CAPABILITIES_KEY]: {},
    };
    await this.require("server/discover");
  }

  #resultOf(method: string, response: Message | undefined): ToolResult {
    if (!response) throw new UsageError(`${method} had no answer in time; --timeout gives it longer`);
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
