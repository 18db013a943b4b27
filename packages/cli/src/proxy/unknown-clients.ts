import { type HostProfile, hostOf } from "@toolpipe/hosts";
import { logToStderr, printable } from "@toolpipe/proxy/kit";

/** Over HTTP anyone may call under any name, and the log is not theirs to fill. */
const MAX_CLIENTS = 100;

/** Makes a function that says once, for each client that has no profile, what to do. */
export function tellOfUnknownClients(
  profiles: Record<string, HostProfile> | undefined,
): (clientInfo: { name: string }) => void {
  const met = new Set<string>();
  return (info) => {
    if (met.size === MAX_CLIENTS) return;
    const name = info.name.slice(0, 200);
    if (met.has(name)) return;
    met.add(name);
    if (hostOf(info.name, profiles) !== undefined) return;
    logToStderr(
      `The client "${printable(name)}" has no profile, so its results are only repaired. If a model reads them, give --host generic, or measure the host with toolpipe probe.`,
    );
  };
}
