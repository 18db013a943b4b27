// The lines of `toolpipe status` about what toolpipe keeps on disk: stored results and OAuth logins.
import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { counted } from "@toolpipe/core/internal";
import { messageOf } from "@toolpipe/proxy/kit";
import type { Config } from "../config/schema.js";
import { LoginFile, loginsFolder } from "../login/saved.js";
import { pathFrom, shortPath } from "../paths.js";
import { sizeInWords } from "../record/words.js";

export function lineOfStore({ directory = "~/.cache/toolpipe", memory, s3 }: Config["store"] = {}): string {
  if (s3 || memory) return s3 ? "in an S3 bucket" : "in each proxy's memory";
  const folder = pathFrom(process.cwd(), directory);
  try {
    const sizes = namesIn(folder).map(
      (name) => statSync(join(folder, name), { throwIfNoEntry: false })?.size ?? 0,
    );
    return `${shortPath(folder)}: ${sizeInWords(sizes.reduce((sum, size) => sum + size, 0))} in ${counted(sizes.length, "file")}`;
  } catch (error) {
    return `${shortPath(folder)}: it can't be read (${messageOf(error)})`;
  }
}

export function linesOfLogins(): string[] {
  const lines = namesIn(loginsFolder())
    .filter((name) => name.endsWith(".json"))
    .map((name) => {
      const host = name.replace(/-[0-9a-f]+\.json$/, "");
      try {
        const { tokens, scope } = new LoginFile(join(loginsFolder(), name)).read() ?? {};
        return `${host}: ${tokens ? `logged in${scope ? `, for ${scope}` : ""}` : "the login has ended; run toolpipe login"}`;
      } catch (error) {
        return `${host}: ${messageOf(error)}`;
      }
    });
  return lines.length > 0 ? lines : ["none"];
}

function namesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder).sort() : [];
}
