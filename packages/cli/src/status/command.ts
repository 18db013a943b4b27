// `toolpipe status`. This folder reports which of the hosts' servers are wrapped in the proxy and which can't
// start, then the settings, the saved results, the logins and the totals of the log. It only reads files and
// starts no server. It prints no argument, URL, variable or token, since those may be secrets.
import { messageOf } from "@toolpipe/proxy/kit";
import type { Flags } from "../arguments.js";
import { findHostFiles } from "../host-files/find.js";
import { hostNamed, printLine, titleOf } from "../install/output.js";
import { readPlan } from "../install/plan-file.js";
import { shortPath } from "../paths.js";
import { readSettingsFile, settingsFile } from "../user-settings/file.js";
import { settingsFor } from "../user-settings/layers.js";
import { settingsIn } from "../user-settings/read.js";
import type { UserSettings } from "../user-settings/schema.js";
import { linesOfLog } from "./log.js";
import { lineOfStore, linesOfLogins } from "./saved.js";
import { type HostServerStatus, serverStatusesOf } from "./servers.js";
import { linesOfSettings } from "./settings.js";

/** Prints the status. Returns 1 if a file is broken, or if a wrapped server can't start. */
export async function status(flags: Flags): Promise<number> {
  const hosts = flags.positionals.map(hostNamed);
  const { settings = {}, fault, isThere } = await readSettings();
  let isHealthy = !fault;
  const section = (title: string, lines: string[]): void => {
    for (const line of [title, ...lines.map((each) => `  ${each}`), ""]) printLine(line);
  };

  const files = findHostFiles(hosts);
  if (files.length === 0) section("No host's config was found, of yours or of this project's.", []);
  const servers: HostServerStatus[] = [];
  for (const found of files) {
    const plan = await readPlan(found, "install", []).catch(messageOf);
    const statuses = typeof plan === "string" ? [] : serverStatusesOf(plan, settings, !!fault);
    const lines =
      typeof plan === "string" ? [`! It can't be read: ${plan}`] : statuses.flatMap((each) => each.lines);
    if (lines.length > 0) section(titleOf(found), lines);
    isHealthy &&= typeof plan !== "string" && !statuses.some(({ isBroken }) => isBroken);
    servers.push(...statuses);
  }

  const names = servers.flatMap(({ name }) => name ?? []);
  const settingsLines = fault
    ? fault.split("\n").map((line) => `! ${line}`)
    : linesOfSettings(settings, hosts.length > 0 ? undefined : names);
  section(
    `Settings: ${shortPath(settingsFile())}${isThere ? "" : " (there is no such file)"}`,
    settingsLines,
  );
  const inForce = [undefined, ...Object.keys(settings.servers ?? {})].map((name) =>
    settingsFor(settings, name),
  );
  section("Saved results", [...new Set(inForce.map(({ store }) => lineOfStore(store)))]);
  section("Logins", linesOfLogins());
  const logs = new Set(
    [...inForce.map(({ log }) => log), ...servers.map(({ log }) => log)].filter((log) => log !== undefined),
  );
  for (const log of logs) section(`Log: ${shortPath(log)}`, await linesOfLog(log));
  if (logs.size === 0)
    printLine(
      "There is no log. After toolpipe install --log, this shows what toolpipe has done for each server.",
    );
  return isHealthy ? 0 : 1;
}

async function readSettings(): Promise<{ settings?: UserSettings; fault?: string; isThere: boolean }> {
  try {
    const bytes = readSettingsFile();
    return { settings: bytes && (await settingsIn(bytes)), isThere: !!bytes };
  } catch (error) {
    return { fault: messageOf(error), isThere: true };
  }
}
