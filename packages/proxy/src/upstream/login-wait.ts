import type { Fields, Request } from "@toolpipe/core/jsonrpc";
import type { Credentials } from "../auth/credentials.js";
import { isOfStatelessEra, LISTS, UNCACHED } from "../wire/messages.js";

const TOOL = "toolpipe_login";

/** A host's wait for the lists of a server that needs a login first. */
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
   * Takes a request that has failed for want of a login, and gives a result if one is to go in place of the error. Most
   * hosts end a server whose first listing fails, and with it the listener that the browser is to come back to.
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

  /** The result for a call of that tool after the login. Until then it fails as any call does, with what to do. */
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
