// Asks the user to log in while the proxy is running, when a remote server refuses its requests.

import {
  computeScopeUnion,
  extractWWWAuthenticateParams,
  isStrictScopeSuperset,
} from "@modelcontextprotocol/client";
import type { Challenge, TokenSource } from "@toolpipe/proxy";
import { LoginError, messageOf, printable } from "@toolpipe/proxy/kit";
import { NoOAuthError, type StartedLogin, startLogin } from "./flow.js";
import { type ReleaseLock, tryLock } from "./lock.js";
import type { LoginFile, SavedLogin } from "./saved.js";
import { configuredScope, type LoginTarget, loginCommand } from "./settings.js";

/**
 * Limits how many logins are started. A server that refuses every new token would otherwise open one page
 * after another.
 */
const LOGIN_RATE_LIMIT = { count: 3, perMs: 10 * 60_000 };
/**
 * How long to wait after a login could not be started. A server that is down is retried every few seconds,
 * and each try would register another client.
 */
const PAUSE_AFTER_FAILED_START_MS = 60_000;

export interface LoginPromptOptions {
  /** Whether a person is at this machine, so that a login may be started in a browser. */
  opensBrowser: boolean;
  /** Whether to list a tool that tells the model about the login, instead of failing `tools/list`. */
  listsLogin?: TokenSource["listsLogin"];
  log(line: string): void;
}

/** The parameters of a response's `WWW-Authenticate` header. */
type ChallengeParams = ReturnType<typeof extractWWWAuthenticateParams>;

/** Why the user has to log in. */
interface LoginNeed {
  cause: string;
  /** The advice for the error, such as "run `toolpipe login URL`". */
  advice: string;
  scope: string | undefined;
}

/** A login that a proxy has started. */
interface LoginAttempt {
  /** Whether the saved login already has what this attempt was started for. */
  isMetBy(saved: SavedLogin | undefined): boolean;
  login: StartedLogin;
  release: ReleaseLock;
  failure?: string;
}

/**
 * Handles a remote server's 401 or 403 that refreshing the token can't fix. It starts a login in the browser
 * where it may, and meanwhile fails requests with an error that tells the user what to do.
 */
export class LoginPrompt {
  readonly #target: LoginTarget;
  readonly #file: LoginFile;
  readonly #promptOptions: LoginPromptOptions;
  readonly #startedAt: number[] = [];
  /**
   * The login that this process has started. A failed one is kept with its lock, so that no proxy opens
   * another page.
   */
  #attempt: LoginAttempt | undefined;
  #failedStart: { error: LoginError; at: number } | undefined;

  constructor(target: LoginTarget, file: LoginFile, promptOptions: LoginPromptOptions) {
    [this.#target, this.#file, this.#promptOptions] = [target, file, promptOptions];
  }

  /**
   * Cancels this process's login once the file has the tokens that it was for, whichever process saved them.
   */
  noteSaved(saved: SavedLogin | undefined): void {
    const attempt = this.#attempt;
    if (!attempt?.isMetBy(saved)) return;
    this.#attempt = undefined;
    attempt.login.cancel();
    void attempt.release();
  }

  async onUnauthorized(challenge: Challenge): Promise<void> {
    const asked = extractWWWAuthenticateParams(challenge.response);
    const need = this.#needOf(challenge, asked);
    if (!need) return;
    // A probe is a `server/discover` from a process that its host ends at once, so no login is started for
    // it.
    if (!this.#promptOptions.opensBrowser || challenge.isProbe)
      throw new LoginError(`${need.cause}; ${need.advice}`);
    return this.#askUser(need, challenge, asked);
  }

  /** Works out why a login is needed. Returns `undefined` if the file already has a new token to try. */
  #needOf(
    { response, token }: Challenge,
    { resourceMetadataUrl, scope: asked }: ChallengeParams,
  ): LoginNeed | undefined {
    const wanted = configuredScope(this.#target.oauth || {});
    const login = this.#file.read();
    if (response.status === 403) {
      const scope = computeScopeUnion(login?.scope, wanted, asked);
      const cause = `its login lacks the scope "${printable(asked)}"`;
      const advice = `run ${loginCommand(this.#target, printable(scope, 600))}`;
      if (isStrictScopeSuperset(asked, login?.scope)) return { cause, advice, scope };
      throw new LoginError(`${cause}, although that was asked for; with an account that has it, ${advice}`);
    }
    const advice = `run ${loginCommand(this.#target)}`;
    if (login?.tokens && login.tokens.access_token !== token) return undefined;
    const scope = computeScopeUnion(login?.scope, wanted ?? asked);
    if (login) {
      const cause = `its login was revoked or has expired${login.endedBy ? ` (${printable(login.endedBy)})` : ""}`;
      return { cause, advice, scope };
    }
    // The error repeats the URL only if the server is known to use OAuth. Any other server may have an API
    // key in its path.
    const isKnown = resourceMetadataUrl || this.#target.oauth;
    const unnamed = "run `toolpipe login URL` with its address, or check the Authorization header";
    return { cause: "it needs a login", advice: isKnown ? advice : unnamed, scope };
  }

  /**
   * Starts a login unless one is under way, and throws an error that tells the user what to do. It returns
   * only if another process has just logged in.
   */
  async #askUser(
    { cause, advice, scope }: LoginNeed,
    { response, token }: Challenge,
    { resourceMetadataUrl }: ChallengeParams,
  ): Promise<void> {
    const request = {
      ...this.#promptOptions,
      target: this.#target,
      file: this.#file,
      scope,
      resourceMetadataUrl,
    };
    // A refresh also changes the token but adds no scope, so after a 403 the scope is compared too.
    const isMetBy = (saved: SavedLogin | undefined): boolean =>
      !!saved?.tokens &&
      saved.tokens.access_token !== token &&
      !(response.status === 403 && isStrictScopeSuperset(scope, saved.scope));
    // `awaitsLogin` tells the proxy that the user can fix this error by logging in.
    const awaitingLoginError = (ending: string): LoginError =>
      new LoginError(`${cause}${ending}`, { awaitsLogin: true });
    if (!this.#attempt) {
      if (this.#failedStart && performance.now() - this.#failedStart.at < PAUSE_AFTER_FAILED_START_MS)
        throw this.#failedStart.error;
      const recent = this.#startedAt.filter((time) => performance.now() - time < LOGIN_RATE_LIMIT.perMs);
      if (recent.length >= LOGIN_RATE_LIMIT.count)
        throw awaitingLoginError(`, after ${recent.length} logins in a row; ${advice}`);
      const release = await tryLock(this.#file, "browser");
      // Another process may have saved a login meanwhile, and may not have released the lock yet.
      if (isMetBy(this.#file.readIfValid())) return release?.();
      if (!release)
        throw awaitingLoginError(`. Another toolpipe has started one. ${nextStep(undefined, advice)}`);
      const login = await startLogin(request).catch(async (thrown: unknown) => {
        await release();
        const error =
          thrown instanceof NoOAuthError
            ? new LoginError(`${thrown.message}; check the Authorization header`)
            : awaitingLoginError(
                `, and no login can be started: ${messageOf(thrown)}; when that is fixed, ${advice}`,
              );
        this.#failedStart = { error, at: performance.now() };
        throw error;
      });
      this.#startedAt.push(performance.now());
      this.#watch({ isMetBy, login, release }, advice);
    }
    const attempt = this.#attempt;
    const isOpened = await attempt?.login.isOpened;
    throw awaitingLoginError(
      attempt?.failure
        ? `, and ${attempt.failure}; to try again, ${advice}`
        : `. ${nextStep(isOpened, advice)}`,
    );
  }

  #watch(attempt: LoginAttempt, advice: string): void {
    this.#attempt = attempt;
    attempt.login.done.then(
      () => {
        if (this.#attempt === attempt) this.#attempt = undefined;
        return attempt.release();
      },
      (error: unknown) => {
        attempt.failure = messageOf(error);
        if (this.#attempt === attempt)
          this.#promptOptions.log(
            `Could not log in to "${this.#target.name}": ${attempt.failure}; to try again, ${advice}.`,
          );
      },
    );
  }
}

/**
 * Tells the user what to do. `isOpened` is `undefined` if it is not known whether the login page has opened.
 */
function nextStep(isOpened: boolean | undefined, advice: string): string {
  if (isOpened === false) return `No browser could be started here, so ${advice}, and then try again`;
  const page = isOpened ? "that was opened in the browser" : "if a page for it is in the browser";
  return `Finish the login ${page}, or ${advice}, and then try again`;
}
