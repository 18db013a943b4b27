import { existsSync } from "node:fs";
import { createInterface } from "node:readline/promises";
import { counted } from "@toolpipe/core/internal";
import { logToStderr, messageOf, printable } from "@toolpipe/proxy/kit";
import type { Flags } from "../arguments.js";
import { useOfFlags } from "../config/use.js";
import { findHostFiles } from "../host-files/find.js";
import { ownCommandOf } from "../host-files/servers.js";
import { pathFrom, shortPath } from "../paths.js";
import { UsageError } from "../usage-error.js";
import { settingsFile } from "../user-settings/file.js";
import type { UserSettings } from "../user-settings/schema.js";
import { planSettings } from "../user-settings/write.js";
import { usesRuntime } from "./launcher.js";
import type { Plan, Request } from "./plan.js";
import { carryOut, readPlan } from "./plan-file.js";
import { isRuntimeUpToDate, keepRuntime, RUNTIME } from "./runtime.js";
import { hostNamed, labelOf, notesOnNames, say, titleOf } from "./words.js";

/** `install` and `uninstall`. Gives 1 if a file could not be read or written, or if nobody could be asked. */
export async function editHostFiles(action: Request["action"], flags: Flags): Promise<number> {
  const [hosts, servers] = [flags.command.map(hostNamed), flags.server ?? []];
  const wish = { use: useOfFlags(flags.use), log: "log" in flags, record: "record" in flags };
  // With broken settings, no server that is put behind the proxy would start.
  const settings = action === "install" ? await planSettings(wish, servers) : undefined;
  const files = findHostFiles(hosts);
  let status = 0;
  const leave = (file: string, error: unknown): void => {
    logToStderr(printable(`${shortPath(file)} is left as it is: ${messageOf(error)}`, 2000));
    status = 1;
  };

  const plans: Plan[] = [];
  for (const found of files)
    await readPlan(found, action, servers).then(
      (plan) => plans.push(plan),
      (error: unknown) => leave(found.file, error),
    );
  const rows = plans.flatMap((plan) => plan.rows);
  const unknown = servers.find((name) => !rows.some(({ entry }) => entry.name === name));
  if (unknown !== undefined)
    throw new UsageError(
      printable(`No config has a server "${unknown}"${action === "install" ? "" : " behind the proxy"}`),
    );
  for (const plan of plans) show(plan, action, settings?.next ?? {});
  if (settings?.told.length) {
    say(`Settings: ${shortPath(settingsFile())}`);
    for (const line of settings.told) say(`  * ${line}`);
    say("");
  }
  const keeps =
    action === "install" &&
    rows.some(({ next }) => usesRuntime(ownCommandOf(next)?.launcher ?? [])) &&
    !isRuntimeUpToDate();
  if (keeps)
    say(
      `This Node and toolpipe are kept in ~/${RUNTIME}, so that the servers still start once they have been removed or upgraded.`,
    );

  const changing = plans.filter(({ after }) => after);
  const what = [
    changing.length > 0 &&
      `${counted(rows.filter(({ isChanged }) => isChanged).length, "server")} in ${counted(changing.length, "file")}`,
    settings?.write && "the settings",
    keeps && changing.length === 0 && "the Node and toolpipe that are kept",
  ]
    .filter(Boolean)
    .join(" and ");
  if (!what) {
    const where = hosts.length > 0 ? hosts.join(" or ") : "a host that toolpipe knows";
    say(
      files.length > 0
        ? "Nothing to change."
        : `No config of ${where} was found, of yours or of this project's.`,
    );
    return status;
  }
  if (action === "install" && changing.some(({ place }) => place.isShared))
    say("Everyone who uses the project's configs needs toolpipe too.");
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

  // The entries rely on these two, so a failure ends the command before any host's file has changed.
  if (keeps)
    await keepRuntime().catch((cause: unknown) =>
      Promise.reject(new UsageError(`Node can't be kept in ~/${RUNTIME}`, { cause })),
    );
  await settings?.write?.();
  if (settings?.write) say(`Changed ${shortPath(settingsFile())}`);
  let hasChanged = keeps || !!settings?.write;
  for (const plan of changing) {
    try {
      say(
        `Changed ${shortPath(plan.place.file)}; its backup is ${shortPath(await carryOut(plan, action, servers))}`,
      );
      hasChanged = true;
    } catch (error) {
      leave(plan.place.file, error);
    }
  }
  if (hasChanged)
    say(
      `Restart your hosts.${action === "install" ? " toolpipe status shows what it does, and toolpipe uninstall takes the proxy out again." : ""}`,
    );
  if (hasChanged && action === "uninstall") sayWhatIsLeft();
  return status;
}

function show({ rows, place }: Plan, action: Request["action"], settings: UserSettings): void {
  if (rows.length === 0) return;
  say(titleOf(place));
  for (const { next, told, warning, isChanged } of rows) {
    say(`  ${isChanged ? "*" : " "} ${labelOf(next)}: ${isChanged ? told : `left alone, as ${told}`}`);
    const notes = action === "install" ? notesOnNames(next, place, settings) : [];
    for (const note of [...(warning ? [`Take care: ${warning}.`] : []), ...notes]) say(`      ${note}`);
  }
  // Qwen Code remembers which of a project's servers the user has approved by a hash of each entry.
  if (place.isShared && place.hosts.includes("qwen-code") && rows.some(({ isChanged }) => isChanged))
    say("    Qwen Code will ask you to approve the servers that change.");
  say("");
}

/** Only a running proxy deletes the results that have expired, and other hosts or projects may still use the rest. */
function sayWhatIsLeft(): void {
  const isThere = (path: string): boolean => existsSync(pathFrom(process.cwd(), path));
  for (const [folder, what] of [
    ["~/.cache/toolpipe", "Results that the proxy has saved"],
    ["~/.local/state/toolpipe", "The log and the recording"],
    [`~/${RUNTIME}`, "The Node and toolpipe that were kept"],
  ] as const)
    if (isThere(folder)) say(`${what} are still in ${folder}. Delete that folder if no proxy needs them.`);
}

async function confirms(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  // Ctrl+C and Ctrl+D close it, and are a no.
  const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
  const answer = await Promise.race([terminal.question(`${question} [y/N] `).catch(() => ""), closed]);
  terminal.close();
  return /^y(?:es)?$/i.test(answer.trim());
}
