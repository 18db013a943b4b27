import type { Tool, ToolResult } from "@toolpipe/core";
import { isForAppAlone } from "@toolpipe/core/internal";
import { hasWidget } from "@toolpipe/core/kit";
import { forHost, lossesOn } from "@toolpipe/hosts";
import { printable } from "@toolpipe/proxy/kit";
import type { Audience } from "./audience.js";
import { remedyFor, type Situation } from "./remedies.js";

type ByHost = Record<string, string[]>;

export interface HostLosses {
  /** What each host that would lose something would lose. `forHost()` mends it. */
  hosts?: ByHost;
  /** Of those, what `forHost()` leaves as it is on a host that renders widgets, since a widget needs the data. */
  keptForWidgets?: ByHost;
}

export async function lossesByHost(
  result: ToolResult,
  tool: Tool,
  tools: Tool[],
  { profiles }: Audience,
): Promise<HostLosses> {
  const [hosts, keptForWidgets]: [ByHost, ByHost] = [{}, {}];
  const hasWidgets = tools.some(hasWidget);
  for (const [name, profile] of Object.entries(profiles)) {
    const mayRender = hasWidgets && profile.rendersWidgets !== false;
    // No model is to see such a tool there.
    if (mayRender && isForAppAlone(tool)) continue;
    const losses = lossesOn(profile, result, tool);
    if (losses.length === 0) continue;
    hosts[name] = losses;
    if (!mayRender) continue;
    const adapted = await forHost(name, { profiles }).transform(result, { call: { name: tool.name }, tools });
    const kept = lossesOn(profile, adapted as ToolResult).filter((loss) => losses.includes(loss));
    if (kept.length > 0) keptForWidgets[name] = kept;
  }
  return { hosts, ...(Object.keys(keptForWidgets).length > 0 && { keptForWidgets }) };
}

export function linesOfLosses(
  { hosts, keptForWidgets = {} }: HostLosses,
  { profile, profiles }: Audience,
  situation: Situation,
): string[] {
  if (!hosts)
    return situation.mark === "by caller"
      ? ["  ~ The proxy gives each host its own form; --host NAME shows one"]
      : [];
  const sentences = (byHost: ByHost): string[] =>
    Object.entries(byHost).map(([name, losses]) =>
      printable(`${profiles[name]?.title} ${losses.join("; ")}`, 500),
    );
  // The losses of the one host that was asked for are findings.
  const lost = profile ? [] : sentences(hosts);
  return [
    ...lost.map((sentence) => `  ~ ${sentence}`),
    ...(lost.length > 0 ? [`    ${remedyFor({ kind: "lost", mendedBy: "forHost()" }, situation)}`] : []),
    ...sentences(keptForWidgets).map(
      (sentence) =>
        `    but not where widgets are rendered, as this server's need the structured content: ${sentence}`,
    ),
  ];
}
