// `toolpipe login` and `toolpipe logout`. This folder gets OAuth tokens for a remote server, and saves them
// in a file that all of the user's proxies share. Those processes take turns through file locks, so that they
// don't each open a browser or use the same refresh token.

import { existsSync } from "node:fs";
import { extractWWWAuthenticateParams } from "@modelcontextprotocol/client";
import { describeOAuthError, fetchWithin, LoginError, logToStderr, messageOf } from "@toolpipe/proxy/kit";
import { type Flags, wholeNumber } from "../arguments.js";
import { requiredVariable, targetOf } from "../target.js";
import { UsageError } from "../usage-error.js";
import { NoOAuthError, startLogin } from "./flow.js";
import { withTokensLock } from "./lock.js";
import { isRedirectUri, REDIRECT_URI_RULE } from "./redirect-uri.js";
import { revoke } from "./revoke.js";
import { LoginFile } from "./saved.js";
import { configuredScope, type LoginTarget, loginCommand } from "./settings.js";

const PROBE_SECONDS = 20;

/** Logs in through the browser, and saves the tokens. Returns 1 if the login failed. */
export async function login(flags: Flags): Promise<number> {
  const seconds = wholeNumber(flags, "timeout", [1, 86_400]);
  const target = await withSettings(targetIn("login", flags), flags);
  try {
    const { resourceMetadataUrl, scope: asked } = await challengeOf(target);
    const scope = flags.scope?.join(" ") ?? configuredScope(target.oauth || {}) ?? asked;
    const request = { target, file: new LoginFile(target.url), scope, resourceMetadataUrl, seconds };
    await (await startLogin({ ...request, opensBrowser: !flags["no-browser"], log: logToStderr })).done;
  } catch (error) {
    if (!(error instanceof LoginError)) throw error;
    const advice =
      error instanceof NoOAuthError
        ? "If it takes a key, give the proxy --header or --bearer-env"
        : `To try again, run ${loginCommand(target, flags.scope?.join(" "))}${flags["client-id"] ? " with the same options" : ""}`;
    logToStderr(`Could not log in to "${target.name}": ${error.message}. ${advice}.`);
    return 1;
  }
  console.log(`Logged in to ${target.name}.`);
  return 0;
}

/** Deletes the saved tokens, and revokes them if the authorisation server supports that. */
export async function logout(flags: Flags): Promise<number> {
  const { name, url } = targetIn("logout", flags);
  const file = new LoginFile(url);
  if (!existsSync(file.path)) {
    console.log(`There is no login for that address of ${name}.`);
    return 0;
  }
  const saved = await withTokensLock(file, async () => {
    const login = file.readIfValid();
    file.remove();
    return login;
  }).catch((error: unknown) => {
    throw new UsageError(`Could not log out of "${name}": ${messageOf(error)}`);
  });
  const isRevoked =
    saved?.tokens &&
    (await revoke(saved).catch((error: unknown) =>
      logToStderr(
        `The tokens were not revoked, as ${describeOAuthError(error)}. End the login in your account there.`,
      ),
    ));
  console.log(`Logged out of ${name}${isRevoked ? ", and its tokens are revoked" : ""}.`);
  return 0;
}

function targetIn(command: string, flags: Flags): LoginTarget {
  const [url, ...more] = flags.positionals;
  if (!url || more.length > 0) throw new UsageError(`${command} takes the URL of one server`);
  return targetOf({ ...flags, positionals: [], url }) as LoginTarget;
}

/** Adds the `oauth` settings that `--config` has for this URL, overridden by the flags. */
async function withSettings(given: LoginTarget, flags: Flags): Promise<LoginTarget> {
  const {
    config,
    "client-id": clientId,
    "client-secret-env": secretName,
    "redirect-uri": redirectUri,
  } = flags;
  if (secretName && !clientId) throw new UsageError("--client-secret-env needs --client-id");
  if (redirectUri && !isRedirectUri(redirectUri)) throw new UsageError(`--redirect-uri ${REDIRECT_URI_RULE}`);
  const { path } = new LoginFile(given.url);
  const targets = config ? (await (await import("../config/load.js")).loadConfig(config)).targets : [given];
  const target = targets.find(
    (each): each is LoginTarget => "url" in each && new LoginFile(each.url).path === path,
  );
  if (!target) throw new UsageError(`${config} has no server with that URL`);
  if (target.oauth && target.oauth.grant === "client_credentials")
    throw new UsageError(`The server "${target.name}" has client credentials, and so needs no login`);
  const client = clientId && {
    clientId,
    clientSecret: secretName && requiredVariable("client-secret-env", secretName),
  };
  return { ...target, oauth: { ...target.oauth, ...client, ...(redirectUri && { redirectUri }) } };
}

/**
 * Sends a request with no token, and reads the `WWW-Authenticate` challenge. If there is none, discovery
 * falls back to the well-known URLs.
 */
async function challengeOf({
  url,
  headers,
}: LoginTarget): Promise<{ resourceMetadataUrl?: URL; scope?: string }> {
  const response = await fetchWithin(PROBE_SECONDS, url, {
    method: "POST",
    headers: {
      ...headers,
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 1, method: "ping" }),
  }).catch((error: unknown) => {
    throw new LoginError(`it ${messageOf(error)}`);
  });
  await response.body?.cancel();
  return extractWWWAuthenticateParams(response);
}
