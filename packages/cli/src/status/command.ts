// `toolpipe status`. It reads files, starts no server, and prints no argument, address, variable or token.
import { messageOf } from "@toolpipe/proxy/kit";
import type { Flags } from "../arguments.js";
import { findHostFiles } from "../host-files/find.js";
import { readPlan } from "../install/plan-file.js";
import { hostNamed, say, titleOf } from "../install/words.js";
import { shortPath } from "../paths.js";
import { readSettingsFile, settingsFile } from "../user-settings/file.js";
import { settingsFor } from "../user-settings/layers.js";
import { settingsIn } from "../user-settings/read.js";
import type { UserSettings } from "../user-settings/schema.js";
import { linesOfLog } from "./log.js";
import { lineOfStore, linesOfLogins } from "./saved.js";
import { type Server, serversOf } from "./servers.js";
import { linesOfSettings } from "./settings.js";

/** Gives 1 if a file is broken, or if a server behind the proxy can't start. */
export async function status(flags: Flags): Promise<number> {
  const hosts = flags.command.map(hostNamed);
  const { settings = {}, fault, isThere } = await readSettings();
  let isSound = !fault;
  const section = (title: string, lines: string[]): void => {
    for (const line of [title, ...lines.map((each) => `  ${each}`), ""]) say(line);
  };

  const files = findHostFiles(hosts);
  if (files.length === 0) section("No host's config was found, of yours or of this project's.", []);
  const servers: Server[] = [];
  for (const found of files) {
    const plan = await readPlan(found, "install", []).catch(messageOf);
    const own = typeof plan === "string" ? [] : serversOf(plan, settings, !!fault);
    const lines =
      typeof plan === "string" ? [`! It can't be read: ${plan}`] : own.flatMap((each) => each.lines);
    if (lines.length > 0) section(titleOf(found), lines);
    isSound &&= typeof plan !== "string" && !own.some(({ isBroken }) => isBroken);
    servers.push(...own);
  }

  const names = servers.flatMap(({ name }) => name ?? []);
  const told = fault
    ? fault.split("\n").map((line) => `! ${line}`)
    : linesOfSettings(settings, hosts.length > 0 ? undefined : names);
  section(`Settings: ${shortPath(settingsFile())}${isThere ? "" : " (there is no such file)"}`, told);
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
    say("There is no log. After toolpipe install --log, this shows what toolpipe has done for each server.");
  return isSound ? 0 : 1;
}

async function readSettings(): Promise<{ settings?: UserSettings; fault?: string; isThere: boolean }> {
  try {
    const bytes = readSettingsFile();
    return { settings: bytes && (await settingsIn(bytes)), isThere: !!bytes };
  } catch (error) {
    return { fault: messageOf(error), isThere: true };
  }
}
