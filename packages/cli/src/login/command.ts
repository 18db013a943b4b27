import { existsSync } from "node:fs";
import { extractWWWAuthenticateParams } from "@modelcontextprotocol/client";
import { clauseFor, fetchWithin, LoginError, logToStderr, messageOf } from "@toolpipe/proxy/kit";
import { type Flags, wholeNumber } from "../arguments.js";
import { targetOf, variable } from "../target.js";
import { UsageError } from "../usage-error.js";
import { NoOAuth, startLogin } from "./flow.js";
import { exclusively } from "./lock.js";
import { isRedirectUri, REDIRECT_URI_RULE } from "./redirect-uri.js";
import { revoke } from "./revoke.js";
import { LoginFile } from "./saved.js";
import { type LoginTarget, loginCommand, scopeOf } from "./settings.js";

const PROBE_SECONDS = 20;

export async function login(flags: Flags): Promise<number> {
  const seconds = wholeNumber(flags, "timeout", [1, 86_400]);
  const target = await withSettings(targetIn("login", flags), flags);
  try {
    const { resourceMetadataUrl, scope: asked } = await challengeOf(target);
    const scope = flags.scope?.join(" ") ?? scopeOf(target.oauth || {}) ?? asked;
    const request = { target, file: new LoginFile(target.url), scope, resourceMetadataUrl, seconds };
    await (await startLogin({ ...request, opensBrowser: !flags["no-browser"], log: logToStderr })).done;
  } catch (error) {
    if (!(error instanceof LoginError)) throw error;
    const mend =
      error instanceof NoOAuth
        ? "If it takes a key, give the proxy --header or --bearer-env"
        : `To try again, run ${loginCommand(target, flags.scope?.join(" "))}${flags["client-id"] ? " with the same options" : ""}`;
    logToStderr(`Could not log in to "${target.name}": ${error.message}. ${mend}.`);
    return 1;
  }
  console.log(`Logged in to ${target.name}.`);
  return 0;
}

export async function logout(flags: Flags): Promise<number> {
  const { name, url } = targetIn("logout", flags);
  const file = new LoginFile(url);
  if (!existsSync(file.path)) {
    console.log(`There is no login for that address of ${name}.`);
    return 0;
  }
  const saved = await exclusively(file, async () => {
    const login = file.readIfSound();
    file.remove();
    return login;
  }).catch((error: unknown) => {
    throw new UsageError(`Could not log out of "${name}": ${messageOf(error)}`);
  });
  const isRevoked =
    saved?.tokens &&
    (await revoke(saved).catch((error: unknown) =>
      logToStderr(
        `The tokens were not revoked, as ${clauseFor(error)}. End the login in your account there.`,
      ),
    ));
  console.log(`Logged out of ${name}${isRevoked ? ", and its tokens are revoked" : ""}.`);
  return 0;
}

function targetIn(command: string, flags: Flags): LoginTarget {
  const [url, ...more] = flags.command;
  if (!url || more.length > 0) throw new UsageError(`${command} takes the URL of one server`);
  return targetOf({ ...flags, command: [], url }) as LoginTarget;
}

/** Adds what the config has for this address, and over that the options. */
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
    clientSecret: secretName && variable("client-secret-env", secretName),
  };
  return { ...target, oauth: { ...target.oauth, ...client, ...(redirectUri && { redirectUri }) } };
}

/** What the server says to a request with no token. If that is no challenge, discovery has other places to look in. */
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
