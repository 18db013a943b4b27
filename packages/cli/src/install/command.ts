import { accessSync, constants, existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createInterface } from "node:readline/promises";
import { hostProfiles } from "@toolpipe/hosts";
import { logToStderr, messageOf, printable } from "@toolpipe/proxy/kit";
import type { Flags } from "../arguments.js";
import { counted } from "../counted.js";
import { writeWhole } from "../files.js";
import { findHostFiles, type HostFile } from "../host-files/find.js";
import { LOCATIONS } from "../host-files/locations.js";
import { didYouMean } from "../nearest.js";
import { pathFrom, shortPath } from "../paths.js";
import { UsageError } from "../usage-error.js";
import { History } from "./history.js";
import { ownLauncher, sharedLauncher, warningOf } from "./launcher.js";
import { type Plan, planFor, type Request } from "./plan.js";

interface Job {
  found: HostFile;
  request: Request;
  plan: Plan;
}

const SAVED_RESULTS = "~/.cache/toolpipe";

const say = (line: string): void => console.log(printable(line, 2000));

/** `install` and `uninstall`. Gives 1 if a file could not be read or written, or if nobody could be asked. */
export async function editHostFiles(action: Request["action"], flags: Flags): Promise<number> {
  const [hosts, servers] = [flags.command.map(hostNamed), flags.server ?? []];
  const files = findHostFiles().filter(
    (found) => hosts.length === 0 || found.hosts.some((host) => hosts.includes(host)),
  );
  let status = 0;
  const leave = ({ file }: HostFile, error: unknown): void => {
    logToStderr(printable(`${shortPath(file)} is left as it is: ${messageOf(error)}`, 2000));
    status = 1;
  };

  const jobs: Job[] = [];
  for (const found of files) {
    const request = { action, servers, launcher: found.isShared ? sharedLauncher() : ownLauncher() };
    await planNow(found, request).then(
      (plan) => jobs.push({ found, request, plan }),
      (error: unknown) => leave(found, error),
    );
  }
  const unknown = servers.find(
    (name) => !jobs.some(({ plan }) => plan.rows.some(({ server }) => server === name)),
  );
  if (unknown !== undefined)
    throw new UsageError(
      printable(`No config has a server "${unknown}"${action === "install" ? "" : " behind the proxy"}`),
    );
  for (const job of jobs) show(job);

  const changing = jobs.filter(({ plan }) => plan.after);
  if (changing.length === 0) {
    const where = hosts.length > 0 ? hosts.join(" or ") : "a host that toolpipe knows";
    say(
      files.length > 0
        ? "Nothing to change."
        : `No config of ${where} was found, of yours or of this project's.`,
    );
    return status;
  }
  for (const warning of new Set(
    changing.map(({ request }) => action === "install" && warningOf(request.launcher)),
  ))
    if (warning) say(warning);
  const count = changing.flatMap(({ plan }) => plan.rows).filter(({ isChanged }) => isChanged).length;
  const what = `${counted(count, "server")} in ${counted(changing.length, "file")}`;
  if (flags["dry-run"]) {
    say(`This would change ${what}. Nothing was changed.`);
    return status;
  }
  const canAsk = process.stdin.isTTY && process.stdout.isTTY;
  if (!flags.yes && !(canAsk && (await confirms(`Change ${what}?`)))) {
    say(
      canAsk
        ? "Nothing was changed."
        : "Nothing was changed, as there is no terminal to ask in. Give --yes to go ahead.",
    );
    return canAsk ? status : 1;
  }
  let hasChanged = false;
  for (const job of changing) {
    try {
      say(`Changed ${shortPath(job.found.file)}; its backup is ${shortPath(await carryOut(job))}`);
      hasChanged = true;
    } catch (error) {
      leave(job.found, error);
    }
  }
  if (hasChanged)
    say(`Restart your hosts.${action === "install" ? " toolpipe uninstall takes the proxy out again." : ""}`);
  // Only a running proxy deletes the results that have expired.
  if (hasChanged && action === "uninstall" && existsSync(pathFrom(process.cwd(), SAVED_RESULTS)))
    say(
      `Results that the proxy has saved are still in ${SAVED_RESULTS}. Delete that folder if no proxy needs them.`,
    );
  return status;
}

async function planNow({ file }: HostFile, request: Request): Promise<Plan> {
  return planFor(file, readFileSync(file), new History(file).readUndos(), request);
}

/** `codex` is short for `codex-cli`, and `qwen` for `qwen-code`. */
function hostNamed(word: string): string {
  const names = Object.keys(LOCATIONS);
  const meant = names.filter(
    (name) => name === word.toLowerCase() || name.startsWith(`${word.toLowerCase()}-`),
  );
  if (meant.length === 1) return meant[0] as string;
  const hint = meant.length > 1 ? `give ${meant.join(" or ")}` : didYouMean(word, names);
  throw new UsageError(printable(`There is no host "${word}"; ${hint}`, 2000));
}

function show({ found: { hosts, file }, plan: { rows } }: Job): void {
  if (rows.length === 0) return;
  say(`${hosts.map((host) => hostProfiles[host]?.title).join(" and ")}: ${shortPath(file)}`);
  for (const { server, told, isChanged } of rows)
    say(`  ${isChanged ? "*" : " "} ${server}: ${isChanged ? told : `left alone, as ${told}`}`);
  say("");
}

async function confirms(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  // Ctrl+C and Ctrl+D close it, and are a no.
  const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
  const answer = await Promise.race([terminal.question(`${question} [y/N] `).catch(() => ""), closed]);
  terminal.close();
  return /^y(?:es)?$/i.test(answer.trim());
}

/** Gives the path of the backup. */
async function carryOut({ found, request, plan: shown }: Job): Promise<string> {
  const { file } = found;
  // A running host may have written its file while the user was reading.
  const isAsShown = readFileSync(file).equals(shown.before);
  const { before, after, rows, undos } = isAsShown ? shown : await planNow(found, request);
  if (!after || JSON.stringify(rows) !== JSON.stringify(shown.rows))
    throw new Error(`its servers have changed meanwhile; run ${request.action} again`);
  accessSync(file, constants.W_OK);
  const history = new History(file);
  const backup = await history.backUp(before);
  // Notes on a server that is not behind the proxy do no harm, so they are the first to come and the last to go.
  if (request.action === "install") await history.writeUndos(undos);
  // A new file in its place would not be the one that its hard links lead to.
  if (statSync(file).nlink > 1) writeFileSync(file, after);
  else await writeWhole(file, [after]);
  if (request.action === "uninstall") await history.writeUndos(undos);
  return backup;
}
