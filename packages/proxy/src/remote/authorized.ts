import type { Credentials } from "../auth/credentials.js";
import { LoginError } from "../auth/provider.js";
import { messageOf, printable } from "../log.js";
import type { RemoteTarget } from "../targets.js";
import { UpstreamFailureError } from "../upstream/failure.js";
import { DISCOVER } from "../wire/messages.js";
import { Endpoint, type EndpointRequest, type Response } from "./endpoint.js";
import { type HttpFailure, lackingScope, readHttpFailure } from "./http-failure.js";

/**
 * An `Endpoint` that adds a bearer token to each request. If the token is refused with 401, or with 403 for a
 * missing scope, it is renewed and the request is sent again, once for each of those statuses.
 */
export class AuthorizedEndpoint extends Endpoint {
  readonly #credentials: Credentials;

  constructor(target: RemoteTarget, maxBytes: number, credentials: Credentials) {
    super(target, maxBytes);
    this.#credentials = credentials;
  }

  override async fetch(request: EndpointRequest): Promise<Response> {
    let token = await this.#credentials.token().catch((error: unknown) => {
      throw tokenFailure("could not be called", 401, error);
    });
    for (const renewedFor = new Set<number>(); ; ) {
      const response = await super.fetch({
        ...request,
        headers: { ...request.headers, authorization: token && `Bearer ${token}` },
      });
      const { status } = response;
      // A DELETE only ends the session, which is not worth a new login.
      if ((status !== 401 && status !== 403) || request.method === "DELETE") return response;
      const httpFailure = withoutToken(await readHttpFailure(response), token);
      const answered = `answered with HTTP ${status}`;
      const scope = lackingScope(response);
      // A 403 that asks for no scope would not be cured by a new token.
      if (status === 403 && scope === undefined)
        throw new UpstreamFailureError(
          token ? { ...httpFailure, cause: `${answered}: the login has no right to this` } : httpFailure,
        );
      if (renewedFor.has(status)) {
        const { advice } = this.#credentials;
        const lack = status === 403 ? `, which lacks the scope "${printable(scope)}"` : "";
        throw new UpstreamFailureError({
          ...httpFailure,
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
        throw tokenFailure(answered, status, error);
      });
      if (token === undefined) throw new UpstreamFailureError(httpFailure);
    }
  }
}

function tokenFailure(opening: string, status: number, error: unknown): UpstreamFailureError {
  const cause = `${opening}: ${messageOf(error)}`;
  const awaitsLogin = error instanceof LoginError && error.awaitsLogin;
  return new UpstreamFailureError({ cause, reached: false, status, awaitsLogin });
}

/**
 * Removes the token from a failure. A server may repeat the token that it refuses, and its error text goes to
 * the caller and into recordings.
 */
function withoutToken(
  { body: _, detail, ...httpFailure }: HttpFailure,
  token: string | undefined,
): HttpFailure {
  if (detail === undefined || !token) return { ...httpFailure, detail };
  return { ...httpFailure, detail: printable(detail, Infinity).replaceAll(token, "[token]") };
}
