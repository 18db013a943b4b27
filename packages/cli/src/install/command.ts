// `toolpipe install` and `toolpipe uninstall`. This folder edits the hosts' config files, to wrap each server
// (start it through `toolpipe proxy`) or to unwrap it. The changes are planned, shown and confirmed before
// any is written, and each file is backed up. A server is left alone if it would no longer start, or if a
// rule of the user's or an administrator's would no longer apply to it.

import { existsSync } from "node:fs";
import { createInterface } from "node:readline/promises";
import { counted } from "@toolpipe/core/internal";
import { logToStderr, messageOf, printable } from "@toolpipe/proxy/kit";
import type { Flags } from "../arguments.js";
import { useOfFlags } from "../config/use.js";
import { findHostFiles } from "../host-files/find.js";
import { toolpipeCommandOf } from "../host-files/servers.js";
import { pathFrom, shortPath } from "../paths.js";
import { UsageError } from "../usage-error.js";
import { settingsFile } from "../user-settings/file.js";
import type { UserSettings } from "../user-settings/schema.js";
import { planSettings } from "../user-settings/write.js";
import { usesKeptRuntime } from "./launcher.js";
import { hostNamed, labelOf, notesOnNames, printLine, titleOf } from "./output.js";
import type { HostFilePlan, InstallRequest } from "./plan.js";
import { applyPlan, readPlan } from "./plan-file.js";
import { isRuntimeUpToDate, keepRuntime, RUNTIME } from "./runtime.js";

/**
 * Runs either command. Returns 1 if a file could not be read or written, or if confirmation was needed and
 * there is no terminal to ask in.
 */
export async function editHostFiles(action: InstallRequest["action"], flags: Flags): Promise<number> {
  const [hosts, servers] = [flags.positionals.map(hostNamed), flags.server ?? []];
  const requested = { use: useOfFlags(flags.use), log: "log" in flags, record: "record" in flags };
  // The settings are checked first: if they are broken, no wrapped server would start.
  const settings = action === "install" ? await planSettings(requested, servers) : undefined;
  const files = findHostFiles(hosts);
  let status = 0;
  const reportFailure = (file: string, error: unknown): void => {
    logToStderr(printable(`${shortPath(file)} is left as it is: ${messageOf(error)}`, 2000));
    status = 1;
  };

  const plans: HostFilePlan[] = [];
  for (const found of files)
    await readPlan(found, action, servers).then(
      (plan) => plans.push(plan),
      (error: unknown) => reportFailure(found.file, error),
    );
  const rows = plans.flatMap((plan) => plan.rows);
  const unknown = servers.find((name) => !rows.some(({ entry }) => entry.name === name));
  if (unknown !== undefined)
    throw new UsageError(
      printable(`No config has a server "${unknown}"${action === "install" ? "" : " behind the proxy"}`),
    );
  for (const plan of plans) printPlan(plan, action, settings?.next ?? {});
  if (settings?.descriptions.length) {
    printLine(`Settings: ${shortPath(settingsFile())}`);
    for (const line of settings.descriptions) printLine(`  * ${line}`);
    printLine("");
  }
  const updatesRuntime =
    action === "install" &&
    rows.some(({ next }) => usesKeptRuntime(toolpipeCommandOf(next)?.launcher ?? [])) &&
    !isRuntimeUpToDate();
  if (updatesRuntime)
    printLine(
      `This Node and toolpipe are kept in ~/${RUNTIME}, so that the servers still start once they have been removed or upgraded.`,
    );

  const changing = plans.filter(({ after }) => after);
  const what = [
    changing.length > 0 &&
      `${counted(rows.filter(({ isChanged }) => isChanged).length, "server")} in ${counted(changing.length, "file")}`,
    settings?.write && "the settings",
    updatesRuntime && changing.length === 0 && "the Node and toolpipe that are kept",
  ]
    .filter(Boolean)
    .join(" and ");
  if (!what) {
    const where = hosts.length > 0 ? hosts.join(" or ") : "a host that toolpipe knows";
    printLine(
      files.length > 0
        ? "Nothing to change."
        : `No config of ${where} was found, of yours or of this project's.`,
    );
    return status;
  }
  if (action === "install" && changing.some(({ context }) => context.isProjectFile))
    printLine("Everyone who uses the project's configs needs toolpipe too.");
  if (flags["dry-run"]) {
    printLine(`This would change ${what}. Nothing was changed.`);
    return status;
  }
  const canAsk = process.stdin.isTTY && process.stdout.isTTY;
  if (!flags.yes && !(canAsk && (await confirms(`Change ${what}?`)))) {
    printLine(
      canAsk
        ? "Nothing was changed."
        : "Nothing was changed, as there is no terminal to ask in. Give --yes to go ahead.",
    );
    return canAsk ? status : 1;
  }

  // The wrapped entries rely on the kept runtime and the settings. Those are written first, so that a failure
  // ends the command before any host's file has changed.
  if (updatesRuntime)
    await keepRuntime().catch((cause: unknown) =>
      Promise.reject(new UsageError(`Node can't be kept in ~/${RUNTIME}`, { cause })),
    );
  await settings?.write?.();
  if (settings?.write) printLine(`Changed ${shortPath(settingsFile())}`);
  let hasChanged = updatesRuntime || !!settings?.write;
  for (const plan of changing) {
    try {
      printLine(
        `Changed ${shortPath(plan.context.file)}; its backup is ${shortPath(await applyPlan(plan, action, servers))}`,
      );
      hasChanged = true;
    } catch (error) {
      reportFailure(plan.context.file, error);
    }
  }
  if (hasChanged)
    printLine(
      `Restart your hosts.${action === "install" ? " toolpipe status shows what it does, and toolpipe uninstall takes the proxy out again." : ""}`,
    );
  if (hasChanged && action === "uninstall") printRemainingFolders();
  return status;
}

function printPlan(
  { rows, context }: HostFilePlan,
  action: InstallRequest["action"],
  settings: UserSettings,
): void {
  if (rows.length === 0) return;
  printLine(titleOf(context));
  for (const { next, description, warning, isChanged } of rows) {
    printLine(
      `  ${isChanged ? "*" : " "} ${labelOf(next)}: ${isChanged ? description : `left alone, as ${description}`}`,
    );
    const notes = action === "install" ? notesOnNames(next, context, settings) : [];
    for (const note of [...(warning ? [`Take care: ${warning}.`] : []), ...notes]) printLine(`      ${note}`);
  }
  // Qwen Code remembers the user's approval of a project's server by a hash of its entry, which an edit
  // changes.
  if (context.isProjectFile && context.hosts.includes("qwen-code") && rows.some(({ isChanged }) => isChanged))
    printLine("    Qwen Code will ask you to approve the servers that change.");
  printLine("");
}

/**
 * Names the folders that `uninstall` doesn't delete, since other hosts or projects may still use them. Even
 * expired results stay there, as only a running proxy deletes them.
 */
function printRemainingFolders(): void {
  const isThere = (path: string): boolean => existsSync(pathFrom(process.cwd(), path));
  for (const [folder, what] of [
    ["~/.cache/toolpipe", "Results that the proxy has saved"],
    ["~/.local/state/toolpipe", "The log and the recording"],
    [`~/${RUNTIME}`, "The Node and toolpipe that were kept"],
  ] as const)
    if (isThere(folder))
      printLine(`${what} are still in ${folder}. Delete that folder if no proxy needs them.`);
}

async function confirms(question: string): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stdout });
  // Ctrl+C and Ctrl+D close the prompt, which counts as "no".
  const closed = new Promise<string>((resolve) => terminal.once("close", () => resolve("")));
  const answer = await Promise.race([terminal.question(`${question} [y/N] `).catch(() => ""), closed]);
  terminal.close();
  return /^y(?:es)?$/i.test(answer.trim());
}
