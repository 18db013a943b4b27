import { counted } from "@toolpipe/core/internal";
import { toolsOn } from "@toolpipe/core/kit";
import { prefixOf, printable, WIRE_FAULTS } from "@toolpipe/proxy/kit";
import type { Flags } from "../arguments.js";
import { settingsOf } from "../proxy/settings.js";
import { callsIn, pairWithTools } from "./calls.js";
import { checkedHostsOf } from "./checked-hosts.js";
import { BareClient } from "./client.js";
import type { CheckFinding } from "./findings.js";
import { checkListing } from "./listing.js";
import { markOn } from "./proxy-mark.js";
import { linesOfFinding, type RemedyContext } from "./remedies.js";
import type { CheckReport } from "./report.js";
import { type CheckedResult, checkCall, linesOfResult } from "./result.js";
import { createPreviewer } from "./show.js";

/**
 * Runs `toolpipe check` on a server: lists its tools, calls those that were asked for, and reports what is
 * wrong with the responses.
 */
export async function checkServer(flags: Flags, timeoutSeconds: number): Promise<CheckReport> {
  const named = callsIn(flags);
  // For `check`, `--host` names the host to check for, and is not a setting of the proxy that `--show`
  // previews. Only a config's `host` is such a setting.
  const settings = await settingsOf({ ...flags, host: undefined });
  const checkedHosts = await checkedHostsOf(flags.host ?? settings.host, settings.profiles);
  const { show, conceal } = await createPreviewer(settings, checkedHosts);
  const client = await BareClient.connect(settings, timeoutSeconds, checkedHosts.clientName);
  try {
    const { protocolVersion } = client;
    const pages = await client.listPages();
    const tools = toolsOn(pages);
    const calls = pairWithTools(named, tools, flags["read-only"]);
    const remedyContextOf = (name: string | undefined): RemedyContext => ({
      mark: markOn(tools.find((tool) => name === undefined || tool.name === name)),
      host: checkedHosts.host,
    });
    const { findings, remarks } = await checkListing(pages, protocolVersion, checkedHosts.profiles);
    const checkContext = { client, tools, checkedHosts, conceal, show: flags.show && show };
    const results: CheckedResult[] = [];
    for (const { call, tool } of calls) results.push(await checkCall(call, tool, checkContext));
    for (const fault of client.wireFaults)
      findings.push({ kind: "wire", message: `The server ${WIRE_FAULTS[fault]}`, mendedBy: "createProxy()" });
    // With several servers, one that is down causes no error and only lacks its tools, so that is looked for.
    for (const { name } of settings.prefixNames ? settings.targets : []) {
      if (!tools.some((tool) => tool.name.startsWith(prefixOf(name))))
        findings.push({
          kind: "no-tools",
          message: `The server "${name}" lists no tool; if it failed, stderr says why`,
        });
    }

    const count = findings.length + results.reduce((sum, result) => sum + result.findings.length, 0);
    const names = tools.map(({ name }) => name);
    const behindProxy = tools.length > 0 && tools.every(markOn);
    const linesOfListingFinding = (finding: CheckFinding, sign: string): string[] =>
      linesOfFinding(finding, remedyContextOf(finding.tools?.[0]), sign);
    const lines = [
      `${tools.length} tools, on protocol version ${printable(protocolVersion)}${behindProxy ? ", behind toolpipe's proxy" : ""}: ${names.map((name) => printable(name)).join(", ")}`,
      ...findings.flatMap((finding) => linesOfListingFinding(finding, "!")),
      ...remarks.flatMap((remark) => linesOfListingFinding(remark, "~")),
      ...results.flatMap((result) => linesOfResult(result, checkedHosts, remedyContextOf(result.tool))),
      "",
      ...(results.length === 0 ? ["No tool was called. Name one with --tool, or give --read-only."] : []),
      count === 0 ? "No findings." : `${counted(count, "finding")}.`,
    ];
    return {
      isClean: count === 0,
      data: {
        protocolVersion,
        ...(behindProxy && { behindProxy }),
        tools: names,
        findings,
        remarks,
        results,
      },
      text: lines.join("\n"),
    };
  } finally {
    await client.close();
  }
}
