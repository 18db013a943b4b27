// The file that holds one remote server's OAuth login. It is JSON with `version` and the fields of
// `SavedLogin`, only the user can read it, and it is replaced atomically.
import { createHash } from "node:crypto";
import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import type { AuthorizationServerMetadata, OAuthClientInformationMixed } from "@modelcontextprotocol/client";
import { parseJson } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import { LoginError, messageOf } from "@toolpipe/proxy/kit";
import envPaths from "env-paths";
import { PRIVATE_MODE, writeAtomically } from "../files.js";
import { shortPath } from "../paths.js";

const VERSION = 1;

export interface SavedLogin {
  issuer: string;
  /**
   * The issuer's metadata at the time of the login, so that nothing the server says later can send a refresh
   * token elsewhere.
   */
  metadata?: AuthorizationServerMetadata;
  resource?: string;
  client: OAuthClientInformationMixed;
  /** Set if the user supplied the client, which later logins then use too. */
  givenClient?: { redirectUri?: string };
  /** The scope that was requested. */
  scope?: string;
  /** Absent once the issuer has ended the login. */
  tokens?: { access_token: string; refresh_token?: string };
  /** The OAuth error code with which the issuer ended the login. */
  endedBy?: string;
}

export const loginsFolder = (): string => join(envPaths("toolpipe", { suffix: "" }).config, "logins");

/**
 * Returns the file for a server's URL. The URL's path and query may hold a secret, so they are in the name
 * only as a hash.
 */
function pathFor(url: URL): string {
  const address = url.origin + url.pathname.replace(/\/$/, "") + url.search;
  const hash = createHash("sha256").update(address).digest("hex").slice(0, 32);
  const host = url.hostname.replace(/[^\w.-]/g, "_").slice(0, 100);
  return join(loginsFolder(), `${host}-${hash}.json`);
}

export class LoginFile {
  readonly path: string;

  /** Takes a server's URL, or the path of a file in `loginsFolder()`. */
  constructor(source: URL | string) {
    this.path = typeof source === "string" ? source : pathFor(source);
  }

  /**
   * Returns the login, or `undefined` if there is no file. Throws if the file is unreadable, damaged or of a
   * newer format.
   */
  read(): SavedLogin | undefined {
    const fault = (predicate: string): LoginError =>
      new LoginError(`its login in ${shortPath(this.path)} ${predicate}`);
    let value: unknown;
    try {
      value = parseJson(new TextDecoder().decode(readFileSync(this.path)));
    } catch (error) {
      if (["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
      throw fault(`can't be read (${messageOf(error)})`);
    }
    if (isRecord(value) && typeof value.version === "number" && value.version > VERSION)
      throw fault(`has format ${value.version}, of a newer toolpipe than this`);
    if (!isLogin(value)) throw fault("is damaged");
    return value;
  }

  /**
   * Like `read`, but returns `undefined` instead of throwing, for a caller that is about to replace or delete
   * the file.
   */
  readIfValid(): SavedLogin | undefined {
    try {
      return this.read();
    } catch {
      return undefined;
    }
  }

  makeFolder(): void {
    mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
  }

  async write(login: SavedLogin): Promise<void> {
    await writeAtomically(
      this.path,
      [`${JSON.stringify({ version: VERSION, ...login }, null, 2)}\n`],
      PRIVATE_MODE,
    ).catch((error: unknown) => {
      throw new LoginError(`the tokens can't be saved in ${shortPath(this.path)} (${messageOf(error)})`);
    });
  }

  remove(): void {
    rmSync(this.path, { force: true });
  }
}

function isLogin(value: unknown): value is SavedLogin {
  if (!isRecord(value) || value.version !== VERSION) return false;
  const { issuer, client, tokens, metadata = {}, resource = "", scope = "" } = value;
  // A token goes into an HTTP header, so it has to be printable ASCII.
  const hasTokens =
    isRecord(tokens) &&
    [tokens.access_token, tokens.refresh_token ?? "none"].every(
      (token) => typeof token === "string" && /^[ -~]+$/.test(token),
    );
  return (
    [issuer, resource, scope, isRecord(client) && client.client_id].every(
      (text) => typeof text === "string",
    ) &&
    isRecord(metadata) &&
    (hasTokens || (tokens === undefined && typeof value.endedBy === "string"))
  );
}
