// What `install` keeps of each file: backups, and notes for `uninstall`. They are in the user's data folder, since a
// copy beside a project's file would be committed with its secrets.
import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, realpathSync } from "node:fs";
import { basename, join } from "node:path";
import { parseJson } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import envPaths from "env-paths";
import { PRIVATE, writeWhole } from "../files.js";
import { UsageError } from "../usage-error.js";

/** What a server's entry no longer tells once the proxy is in it. */
export interface Undo {
  /** The proxy was there before `install`. */
  wasThere?: boolean;
  /** It had `args`, be that an empty list. */
  hadArgs?: boolean;
  /** Its command or its address, if that had no quotes and has been given some. */
  written?: string;
  /** For a remote server: the key of its address, and its type. */
  urlKey?: string;
  type?: string;
  /** A remote server had no headers, and was given an `env` for the network's variables. */
  addedEnv?: boolean;
  /** The key of its list of allowed tools, if `read_result` was added to that. */
  readerIn?: string;
}

const VERSION = 1;

export class History {
  readonly #folder: string;
  readonly #name: string;

  constructor(file: string) {
    const hash = createHash("sha256").update(realpathSync(file)).digest("hex").slice(0, 12);
    this.#name = basename(file).replace(/^\./, "");
    this.#folder = join(envPaths("toolpipe", { suffix: "" }).data, "backups", hash);
  }

  /** By each server's place in the file. */
  readUndos(): Map<string, Undo> {
    const file = join(this.#folder, "undo.json");
    if (!existsSync(file)) return new Map();
    const notes = parseJson(readFileSync(file, "utf8"));
    if (isRecord(notes) && notes.version === VERSION && isRecord(notes.servers))
      return new Map(Object.entries(notes.servers as Record<string, Undo>));
    throw new UsageError(
      `${file} is damaged, or was written by a newer toolpipe; delete it to go on without it`,
    );
  }

  async writeUndos(undos: Map<string, Undo>): Promise<void> {
    await this.#write("undo.json", JSON.stringify({ version: VERSION, servers: Object.fromEntries(undos) }));
  }

  /** Gives the path of the copy. */
  backUp(bytes: Buffer): Promise<string> {
    return this.#write(`${new Date().toISOString().replaceAll(":", "-")}-${this.#name}`, bytes);
  }

  async #write(name: string, content: Buffer | string): Promise<string> {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    await writeWhole(join(this.#folder, name), [content], PRIVATE);
    return join(this.#folder, name);
  }
}
