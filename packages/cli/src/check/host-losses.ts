import type { Tool, ToolResult } from "@toolpipe/core";
import { hasWidget, isForAppAlone } from "@toolpipe/core/kit";
import { forHost, hostProfiles, lossesOn } from "@toolpipe/hosts";
import { printable } from "@toolpipe/proxy/kit";

type ByHost = Record<string, string[]>;

export interface HostLosses {
  /** What each host that would lose something would lose. `forHost()` mends it. */
  hosts?: ByHost;
  /** Of those, what `forHost()` leaves as it is on a host that renders widgets, since a widget needs the data. */
  keptForWidgets?: ByHost;
}

export async function lossesByHost(result: ToolResult, tool: Tool, tools: Tool[]): Promise<HostLosses> {
  const [hosts, keptForWidgets]: [ByHost, ByHost] = [{}, {}];
  const hasWidgets = tools.some(hasWidget);
  for (const [name, profile] of Object.entries(hostProfiles)) {
    const mayRender = hasWidgets && profile.rendersWidgets !== false;
    // No model is to see such a tool there.
    if (mayRender && isForAppAlone(tool)) continue;
    const losses = lossesOn(profile, result, tool);
    if (losses.length === 0) continue;
    hosts[name] = losses;
    if (!mayRender) continue;
    const adapted = await forHost(name).transform(result, { call: { name: tool.name }, tools });
    const kept = lossesOn(profile, adapted as ToolResult).filter((loss) => losses.includes(loss));
    if (kept.length > 0) keptForWidgets[name] = kept;
  }
  return { hosts, ...(Object.keys(keptForWidgets).length > 0 && { keptForWidgets }) };
}

export function linesOfLosses({ hosts = {}, keptForWidgets = {} }: HostLosses): string[] {
  const sentences = (byHost: ByHost): string[] =>
    Object.entries(byHost).map(([name, losses]) =>
      printable(`${hostProfiles[name]?.title} ${losses.join("; ")}`, 500),
    );
  const lost = sentences(hosts);
  return [
    ...lost.map((sentence) => `  ~ ${sentence}`),
    ...(lost.length > 0 ? ["    mended by forHost(), or by toolpipe proxy"] : []),
    ...sentences(keptForWidgets).map(
      (sentence) =>
        `    but not where widgets are rendered, as this server's need the structured content: ${sentence}`,
    ),
  ];
}
