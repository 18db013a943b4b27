// Works out from the hosts' profiles what each host would lose of a valid result, for `toolpipe check`.

import type { Tool, ToolResult } from "@toolpipe/core";
import { isForAppAlone } from "@toolpipe/core/internal";
import { hasWidget } from "@toolpipe/core/kit";
import { forHost, lossesOn } from "@toolpipe/hosts";
import { printable } from "@toolpipe/proxy/kit";
import type { CheckedHosts } from "./checked-hosts.js";
import { type RemedyContext, remedyFor } from "./remedies.js";

type LossesByHost = Record<string, string[]>;

export interface HostLosses {
  /** The losses of each host that has any. `forHost()` prevents them. */
  hosts?: LossesByHost;
  /**
   * The losses that remain with `forHost()` on a host that renders widgets (MCP Apps UIs), since a widget
   * needs the structured content.
   */
  keptForWidgets?: LossesByHost;
}

export async function lossesByHost(
  result: ToolResult,
  tool: Tool,
  tools: Tool[],
  { profiles }: CheckedHosts,
): Promise<HostLosses> {
  const [hosts, keptForWidgets]: [LossesByHost, LossesByHost] = [{}, {}];
  const hasWidgets = tools.some(hasWidget);
  for (const [name, profile] of Object.entries(profiles)) {
    const mayRender = hasWidgets && profile.rendersWidgets !== false;
    // A host that renders widgets never shows an app-only tool to its model.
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

/** Formats the losses as remarks, which start with `~` and don't count as findings. */
export function linesOfLosses(
  { hosts, keptForWidgets = {} }: HostLosses,
  { profile, profiles }: CheckedHosts,
  remedyContext: RemedyContext,
): string[] {
  // `hosts` is absent if the call gave no result, or if a proxy adapts results to each caller (the mark "by
  // caller") and no host was named.
  if (!hosts)
    return remedyContext.mark === "by caller"
      ? ["  ~ The proxy adapts results to each host; --host NAME checks what one host gets"]
      : [];
  const sentences = (byHost: LossesByHost): string[] =>
    Object.entries(byHost).map(([name, losses]) =>
      printable(`${profiles[name]?.title} ${losses.join("; ")}`, 500),
    );
  // With `--host`, that host's losses are printed as findings instead.
  const lost = profile ? [] : sentences(hosts);
  return [
    ...lost.map((sentence) => `  ~ ${sentence}`),
    ...(lost.length > 0 ? [`    ${remedyFor({ kind: "lost", mendedBy: "forHost()" }, remedyContext)}`] : []),
    ...sentences(keptForWidgets).map(
      (sentence) =>
        `    but not where widgets are rendered, as this server's widgets need the structured content: ${sentence}`,
    ),
  ];
}
