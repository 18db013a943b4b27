import {
  computeScopeUnion,
  extractWWWAuthenticateParams,
  isStrictScopeSuperset,
} from "@modelcontextprotocol/client";
import type { Challenge, TokenSource } from "@toolpipe/proxy";
import { LoginError, messageOf, printable } from "@toolpipe/proxy/kit";
import { NoOAuth, type StartedLogin, startLogin } from "./flow.js";
import { type Release, tryLock } from "./lock.js";
import type { Login, LoginFile } from "./saved.js";
import { type LoginTarget, loginCommand, scopeOf } from "./settings.js";

/** A server that refuses every new token would otherwise open one page after another. */
const MOST_LOGINS = { count: 3, perMs: 10 * 60_000 };
/** A server that is down is tried every few seconds, and each try would register another client. */
const PAUSE_AFTER_FAILED_START_MS = 60_000;

export interface Attendance {
  /** Whether a person sits at this machine, so that a login may be started. */
  opensBrowser: boolean;
  listsLogin?: TokenSource["listsLogin"];
  log(line: string): void;
}

/** What a refusal's `WWW-Authenticate` says. */
type Asked = ReturnType<typeof extractWWWAuthenticateParams>;

/** Why only a person can help. */
interface Need {
  cause: string;
  /** The advice that names the command. */
  run: string;
  scope: string | undefined;
}

/** A login that a proxy has started. */
interface Attempt {
  /** Whether a saved login makes it needless. */
  isMetBy(saved: Login | undefined): boolean;
  login: StartedLogin;
  release: Release;
  failure?: string;
}

/** Answers the refusals that no refresh mends: with a login in the browser, or with what the user has to do. */
export class LoginPrompt {
  readonly #target: LoginTarget;
  readonly #file: LoginFile;
  readonly #attendance: Attendance;
  readonly #startedAt: number[] = [];
  /** The login that this process has started. One that has failed stays, lock and all, so that no proxy opens another page. */
  #attempt: Attempt | undefined;
  #failedStart: { error: LoginError; at: number } | undefined;

  constructor(target: LoginTarget, file: LoginFile, attendance: Attendance) {
    [this.#target, this.#file, this.#attendance] = [target, file, attendance];
  }

  /** Ends this process's login once the file has what it was for, from whichever process. */
  noteSaved(saved: Login | undefined): void {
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
    if (!this.#attendance.opensBrowser || challenge.isProbe)
      throw new LoginError(`${need.cause}; ${need.run}`);
    return this.#askUser(need, challenge, asked);
  }

  /** `undefined` if there is a new token to try. */
  #needOf({ response, token }: Challenge, { resourceMetadataUrl, scope: asked }: Asked): Need | undefined {
    const wanted = scopeOf(this.#target.oauth || {});
    const login = this.#file.read();
    if (response.status === 403) {
      const scope = computeScopeUnion(login?.scope, wanted, asked);
      const cause = `its login lacks the scope "${printable(asked)}"`;
      const run = `run ${loginCommand(this.#target, printable(scope, 600))}`;
      if (isStrictScopeSuperset(asked, login?.scope)) return { cause, run, scope };
      throw new LoginError(`${cause}, although that was asked for; with an account that has it, ${run}`);
    }
    const run = `run ${loginCommand(this.#target)}`;
    if (login?.tokens && login.tokens.access_token !== token) return undefined;
    const scope = computeScopeUnion(login?.scope, wanted ?? asked);
    if (login) {
      const cause = `its login was revoked or has expired${login.endedBy ? ` (${printable(login.endedBy)})` : ""}`;
      return { cause, run, scope };
    }
    // An address that takes no login may have a key in its path, which no error is to repeat.
    const isKnown = resourceMetadataUrl || this.#target.oauth;
    const unnamed = "run `toolpipe login URL` with its address, or check the Authorization header";
    return { cause: "it needs a login", run: isKnown ? run : unnamed, scope };
  }

  /** Starts a login unless one is under way, and throws what the user has to do. */
  async #askUser(
    { cause, run, scope }: Need,
    { response, token }: Challenge,
    { resourceMetadataUrl }: Asked,
  ): Promise<void> {
    const request = {
      ...this.#attendance,
      target: this.#target,
      file: this.#file,
      scope,
      resourceMetadataUrl,
    };
    // A refresh changes the token too, but brings no further scope.
    const isMetBy = (saved: Login | undefined): boolean =>
      !!saved?.tokens &&
      saved.tokens.access_token !== token &&
      !(response.status === 403 && isStrictScopeSuperset(scope, saved.scope));
    const waiting = (advice: string): LoginError =>
      new LoginError(`${cause}${advice}`, { awaitsLogin: true });
    if (!this.#attempt) {
      if (this.#failedStart && performance.now() - this.#failedStart.at < PAUSE_AFTER_FAILED_START_MS)
        throw this.#failedStart.error;
      const recent = this.#startedAt.filter((time) => performance.now() - time < MOST_LOGINS.perMs);
      if (recent.length >= MOST_LOGINS.count)
        throw waiting(`, after ${recent.length} logins in a row; ${run}`);
      const release = await tryLock(this.#file, "browser");
      if (!release) throw waiting(`. Another toolpipe has started one. ${nextStep(undefined, run)}`);
      if (isMetBy(this.#file.readIfSound())) return release();
      const login = await startLogin(request).catch(async (thrown: unknown) => {
        await release();
        const error =
          thrown instanceof NoOAuth
            ? new LoginError(`${thrown.message}; check the Authorization header`)
            : waiting(`, and no login can be started: ${messageOf(thrown)}; when that is mended, ${run}`);
        this.#failedStart = { error, at: performance.now() };
        throw error;
      });
      this.#startedAt.push(performance.now());
      this.#watch({ isMetBy, login, release }, run);
    }
    const attempt = this.#attempt;
    const isOpened = await attempt?.login.isOpened;
    throw waiting(
      attempt?.failure ? `, and ${attempt.failure}; to try again, ${run}` : `. ${nextStep(isOpened, run)}`,
    );
  }

  #watch(attempt: Attempt, run: string): void {
    this.#attempt = attempt;
    attempt.login.done.then(
      () => {
        if (this.#attempt === attempt) this.#attempt = undefined;
        return attempt.release();
      },
      (error: unknown) => {
        attempt.failure = messageOf(error);
        if (this.#attempt === attempt)
          this.#attendance.log(
            `Could not log in to "${this.#target.name}": ${attempt.failure}; to try again, ${run}.`,
          );
      },
    );
  }
}

/** What the user has to do. `isOpened` is `undefined` where it is not known whether a page has come up. */
function nextStep(isOpened: boolean | undefined, run: string): string {
  if (isOpened === false) return `No browser could be started here, so ${run}, and then try again`;
  const page = isOpened ? "that was opened in the browser" : "if a page for it is in the browser";
  return `Finish the login ${page}, or ${run}, and then try again`;
}
