// Plans what is to become of each host's file, and carries a plan out.
import { accessSync, constants, readFileSync, statSync, writeFileSync } from "node:fs";
import { writeWhole } from "../files.js";
import type { HostFile } from "../host-files/find.js";
import { History } from "./history.js";
import { launcherFor } from "./launcher.js";
import { type Plan, planFor, type Request } from "./plan.js";

export async function readPlan(found: HostFile, action: Request["action"], servers: string[]): Promise<Plan> {
  const request = { action, servers, launcher: launcherFor(found) };
  return planFor(found, readFileSync(found.file), new History(found.file).readUndos(), request);
}

/** `shown` is the plan that the user has agreed to. Gives the path of the backup. */
export async function carryOut(shown: Plan, action: Request["action"], servers: string[]): Promise<string> {
  const { file, hosts, isShared } = shown.place;
  // A running host may have written its file while the user was reading.
  const isAsShown = readFileSync(file).equals(shown.before);
  const plan = isAsShown ? shown : await readPlan({ file, hosts, isShared }, action, servers);
  const { before, after, undos } = plan;
  const toldOf = ({ rows }: Plan): string =>
    JSON.stringify(rows.map(({ entry, told }) => [entry.name, told]));
  if (!after || toldOf(plan) !== toldOf(shown))
    throw new Error(`its servers have changed meanwhile; run ${action} again`);
  accessSync(file, constants.W_OK);
  const history = new History(file);
  const backup = await history.backUp(before);
  // Notes on a server that is not behind the proxy do no harm, so they are the first to come and the last to go.
  await history.writeUndos(new Map([...history.readUndos(), ...undos]));
  // A new file in its place would not be the one that its hard links lead to.
  if (statSync(file).nlink > 1) writeFileSync(file, after);
  else await writeWhole(file, [after]);
  await history.writeUndos(undos);
  return backup;
}
