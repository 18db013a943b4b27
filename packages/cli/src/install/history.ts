// Keeps backups of each host's file that `install` changes, and the facts that `uninstall` needs to restore
// it. They are in the user's data folder, since a copy beside a project's file would be committed with its
// secrets. Backups are never deleted.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, realpathSync } from "node:fs";
import { basename, join } from "node:path";
import { parseJson } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import envPaths from "env-paths";
import { PRIVATE_MODE, writeAtomically } from "../files.js";
import { UsageError } from "../usage-error.js";

/**
 * What `uninstall` has to know about a server and can't tell from its wrapped entry. It is saved in
 * undo.json.
 */
export interface UndoInfo {
  /** The proxy was there before `install`. */
  wasThere?: boolean;
  /** The entry had an `args` key, even if its list was empty. */
  hadArgs?: boolean;
  /** The original text of the command or URL, if it had no quotes and `install` had to add them. */
  written?: string;
  /** For a remote server: the key that held its URL, and its original transport type. */
  urlKey?: string;
  type?: string;
  /** The remote server had no headers, and `install` added an `env` for the network proxy's variables. */
  addedEnv?: boolean;
  /** The key of the entry's list of allowed tools, if `install` added `read_result` to it. */
  readerIn?: string;
}

const VERSION = 1;

/**
 * The backups and undo information of one host's file, in a folder that is named by a hash of its real path.
 */
export class InstallHistory {
  readonly #folder: string;
  readonly #name: string;

  constructor(file: string) {
    const hash = createHash("sha256").update(realpathSync(file)).digest("hex").slice(0, 12);
    this.#name = basename(file).replace(/^\./, "");
    this.#folder = join(envPaths("toolpipe", { suffix: "" }).data, "backups", hash);
  }

  /** Reads the undo information, keyed by each server's path in the file. */
  readUndos(): Map<string, UndoInfo> {
    const file = join(this.#folder, "undo.json");
    if (!existsSync(file)) return new Map();
    const notes = parseJson(readFileSync(file, "utf8"));
    if (isRecord(notes) && notes.version === VERSION && isRecord(notes.servers))
      return new Map(Object.entries(notes.servers as Record<string, UndoInfo>));
    throw new UsageError(
      `${file} is damaged, or was written by a newer toolpipe; delete it to go on without it`,
    );
  }

  async writeUndos(undos: Map<string, UndoInfo>): Promise<void> {
    await this.#write("undo.json", JSON.stringify({ version: VERSION, servers: Object.fromEntries(undos) }));
  }

  /** Saves a timestamped copy of the file's bytes, and returns its path. */
  backUp(bytes: Buffer): Promise<string> {
    return this.#write(`${new Date().toISOString().replaceAll(":", "-")}-${this.#name}`, bytes);
  }

  async #write(name: string, content: Buffer | string): Promise<string> {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    await writeAtomically(join(this.#folder, name), [content], PRIVATE_MODE);
    return join(this.#folder, name);
  }
}
