// The file I/O round `planFor`: reads a host's config to plan its changes, and writes a plan that the user
// has confirmed.
import { accessSync, constants, readFileSync, statSync, writeFileSync } from "node:fs";
import { writeAtomically } from "../files.js";
import type { HostFile } from "../host-files/find.js";
import { InstallHistory } from "./history.js";
import { launcherFor } from "./launcher.js";
import { type HostFilePlan, type InstallRequest, planFor } from "./plan.js";

export async function readPlan(
  found: HostFile,
  action: InstallRequest["action"],
  servers: string[],
): Promise<HostFilePlan> {
  const request = { action, servers, launcher: launcherFor(found) };
  return planFor(found, readFileSync(found.file), new InstallHistory(found.file).readUndos(), request);
}

/**
 * Backs up the file and writes the plan `shown`, which the user has confirmed. Returns the path of the
 * backup.
 */
export async function applyPlan(
  shown: HostFilePlan,
  action: InstallRequest["action"],
  servers: string[],
): Promise<string> {
  const { file, hosts, isProjectFile } = shown.context;
  // A running host may have rewritten its file while the user was reading. It is then planned again, and the
  // new plan has to make the same changes.
  const isAsShown = readFileSync(file).equals(shown.before);
  const plan = isAsShown ? shown : await readPlan({ file, hosts, isProjectFile }, action, servers);
  const { before, after, undos } = plan;
  const descriptionsOf = ({ rows }: HostFilePlan): string =>
    JSON.stringify(rows.map(({ entry, description }) => [entry.name, description]));
  if (!after || descriptionsOf(plan) !== descriptionsOf(shown))
    throw new Error(`its servers have changed meanwhile; run ${action} again`);
  accessSync(file, constants.W_OK);
  const history = new InstallHistory(file);
  const backup = await history.backUp(before);
  // Undo information for an unwrapped server does no harm. So it is added before the file is written and
  // removed only afterwards, and an interruption never leaves a wrapped server without it.
  await history.writeUndos(new Map([...history.readUndos(), ...undos]));
  // A file with hard links is written in place, since replacing it would disconnect them.
  if (statSync(file).nlink > 1) writeFileSync(file, after);
  else await writeAtomically(file, [after]);
  await history.writeUndos(undos);
  return backup;
}
