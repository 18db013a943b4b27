import { readFile, unlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { uniqueToken } from "./names.js";

const NAME = "toolpipe-only-writer";

/**
 * A marker file that lets the only writer in a large folder skip listing it. A process writes its own token
 * into the file before it lists the folder, and any other process deletes the file before it writes an entry.
 * While the token is there, the listing is therefore up to date.
 *
 * The mark only saves time: if it is lost, the folder is listed.
 */
export class WriterMark {
  readonly #path: string;
  #token: string | undefined;

  constructor(directory: string) {
    this.#path = join(directory, NAME);
  }

  /** Claims the mark. Call this before listing the folder, so that no write between the two is missed. */
  async set(): Promise<void> {
    this.#token = uniqueToken();
    await writeFile(this.#path, this.#token, { mode: 0o600 }).catch(() => this.remove());
  }

  /** Deletes the mark, which shows the process that set it that there is another writer. */
  async remove(): Promise<void> {
    this.#token = undefined;
    await unlink(this.#path).catch(() => {});
  }

  async isOwn(): Promise<boolean> {
    return this.#token !== undefined && (await readFile(this.#path, "utf8").catch(() => "")) === this.#token;
  }
}
