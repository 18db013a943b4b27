import type { Credentials } from "../auth/credentials.js";
import { LoginError } from "../auth/provider.js";
import { messageOf, printable } from "../log.js";
import type { Address } from "../targets.js";
import { RequestFailure } from "../upstream/failure.js";
import { DISCOVER } from "../wire/messages.js";
import { Endpoint, type HttpRequest, type Response } from "./endpoint.js";
import { lackingScope, type Refusal, refusalIn } from "./refusal.js";

/** An endpoint whose requests carry a token. One that is refused for it is sent once more, with another. */
export class AuthorizedEndpoint extends Endpoint {
  readonly #credentials: Credentials;

  constructor(address: Address, maxBytes: number, credentials: Credentials) {
    super(address, maxBytes);
    this.#credentials = credentials;
  }

  override async fetch(request: HttpRequest): Promise<Response> {
    let token = await this.#credentials.token().catch((error: unknown) => {
      throw failure("could not be called", 401, error);
    });
    for (const renewedFor = new Set<number>(); ; ) {
      const response = await super.fetch({
        ...request,
        headers: { ...request.headers, authorization: token && `Bearer ${token}` },
      });
      const { status } = response;
      // A goodbye is worth no login.
      if ((status !== 401 && status !== 403) || request.method === "DELETE") return response;
      const refusal = withoutToken(await refusalIn(response), token);
      const answered = `answered with HTTP ${status}`;
      const scope = lackingScope(response);
      if (status === 403 && scope === undefined)
        throw new RequestFailure(
          token ? { ...refusal, cause: `${answered}: the login has no right to this` } : refusal,
        );
      if (renewedFor.has(status)) {
        const { advice } = this.#credentials;
        const lack = status === 403 ? `, which lacks the scope "${printable(scope)}"` : "";
        throw new RequestFailure({
          ...refusal,
          cause: `${answered} to a new token too${lack}${advice ? `; ${advice}` : ""}`,
        });
      }
      renewedFor.add(status);
      const challenge = {
        response: new globalThis.Response(null, { status, headers: [...response.headers] }),
        serverUrl: this.url,
        token,
        isProbe: request.headers?.["mcp-method"] === DISCOVER,
      };
      token = await this.#credentials.renew(challenge).catch((error: unknown) => {
        throw failure(answered, status, error);
      });
      if (token === undefined) throw new RequestFailure(refusal);
    }
  }
}

function failure(opening: string, status: number, error: unknown): RequestFailure {
  const cause = `${opening}: ${messageOf(error)}`;
  const awaitsLogin = error instanceof LoginError && error.awaitsLogin;
  return new RequestFailure({ cause, reached: false, status, awaitsLogin });
}

/** A server may repeat the token that it refuses, and its words go to the caller and into recordings. */
function withoutToken({ body: _, detail, ...refusal }: Refusal, token: string | undefined): Refusal {
  if (detail === undefined || !token) return { ...refusal, detail };
  return { ...refusal, detail: printable(detail, Infinity).replaceAll(token, "[token]") };
}
