import type { Fields, Request } from "@toolpipe/core/jsonrpc";
import type { Credentials } from "../auth/credentials.js";
import { isOfStatelessEra, LISTS, UNCACHED } from "../wire/messages.js";

const TOOL = "toolpipe_login";

/**
 * Handles a host's list requests while a remote server is waiting for the user's OAuth login. It can list the
 * temporary tool `toolpipe_login` in place of an error, and calls `onLogin` when a token arrives, so that the
 * host can be told to list again.
 */
export class LoginWait {
  readonly #credentials: Credentials;
  readonly #onLogin: () => void;
  #stopWatching: (() => void) | undefined;
  #hasListed = false;
  #hasOfferedTool = false;

  constructor(credentials: Credentials, onLogin: () => void) {
    this.#credentials = credentials;
    this.#onLogin = onLogin;
  }

  noteResult(method: string): void {
    this.#hasListed ||= method === "tools/list";
  }

  /**
   * Call this for a request that failed for lack of a login. For a first listing, it may return a result to
   * send in place of the error. Most hosts stop a server whose first listing fails, and that would also stop
   * the listener which the browser is redirected to after the login.
   */
  onRefused(request: Request, statement: string): Fields | undefined {
    const field = LISTS.get(request.method);
    if (!field) return undefined;
    this.#stopWatching ??= this.#credentials.onNextToken(() => {
      this.#stopWatching = undefined;
      this.#onLogin();
    });
    if (this.#hasListed || !this.#credentials.listsLogin) return undefined;
    this.#hasOfferedTool = true;
    const tool = {
      name: TOOL,
      description: `The tools of this server come after a login. Call this to learn whether that is done. ${statement}.`,
      inputSchema: { type: "object", properties: {} },
      annotations: { readOnlyHint: true },
    };
    return { [field]: field === "tools" ? [tool] : [], ...(isOfStatelessEra(request) && UNCACHED) };
  }

  /**
   * Returns the result for a call of `toolpipe_login` once the login is done. Before that, the call is
   * forwarded and fails like any other, with an error that says what to do.
   */
  resultOf(request: Request): Fields | undefined {
    const isCalled = this.#hasOfferedTool && request.method === "tools/call" && request.params?.name === TOOL;
    if (!isCalled || this.#stopWatching) return undefined;
    const text =
      "The login is done. If this server's tools are not listed now, ask the user to reconnect it or to restart the host.";
    return {
      content: [{ type: "text", text }],
      ...(isOfStatelessEra(request) && { resultType: "complete" }),
    };
  }

  close(): void {
    this.#stopWatching?.();
  }
}
