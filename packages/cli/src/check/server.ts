import { counted } from "@toolpipe/core/internal";
import { toolsOn } from "@toolpipe/core/kit";
import { prefixOf, printable, WIRE_FAULTS } from "@toolpipe/proxy/kit";
import type { Flags } from "../arguments.js";
import { settingsOf } from "../proxy/settings.js";
import { audienceOf } from "./audience.js";
import { callsIn, withTools } from "./calls.js";
import { BareClient } from "./client.js";
import type { Finding } from "./findings.js";
import { checkListing } from "./listing.js";
import { markOn } from "./proxy-mark.js";
import { linesOfFinding, type Situation } from "./remedies.js";
import type { Report } from "./report.js";
import { type CheckedResult, checkCall, linesOfResult } from "./result.js";
import { presenter } from "./show.js";

/** Lists a server's tools, calls those that were asked for, and says what is wrong with the answers. */
export async function checkServer(flags: Flags, timeoutSeconds: number): Promise<Report> {
  const named = callsIn(flags);
  // Here `--host` says who reads the results, and only a config's `host` fixes their form.
  const settings = await settingsOf({ ...flags, host: undefined });
  const audience = await audienceOf(flags.host ?? settings.host, settings.profiles);
  const { show, conceal } = await presenter(settings, audience);
  const client = await BareClient.connect(settings, timeoutSeconds, audience.clientName);
  try {
    const { protocolVersion } = client;
    const pages = await client.listPages();
    const tools = toolsOn(pages);
    const calls = withTools(named, tools, flags["read-only"]);
    const situationOf = (name: string | undefined): Situation => ({
      mark: markOn(tools.find((tool) => name === undefined || tool.name === name)),
      host: audience.host,
    });
    const { findings, remarks } = await checkListing(pages, protocolVersion, audience.profiles);
    const checking = { client, tools, audience, conceal, show: flags.show && show };
    const results: CheckedResult[] = [];
    for (const { call, tool } of calls) results.push(await checkCall(call, tool, checking));
    for (const fault of client.wireFaults)
      findings.push({ kind: "wire", message: `The server ${WIRE_FAULTS[fault]}`, mendedBy: "createProxy()" });
    // One of several servers that is down costs only its own tools.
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
    const inListing = (finding: Finding, sign: string): string[] =>
      linesOfFinding(finding, situationOf(finding.tools?.[0]), sign);
    const lines = [
      `${tools.length} tools, on revision ${printable(protocolVersion)}${behindProxy ? ", behind toolpipe's proxy" : ""}: ${names.map((name) => printable(name)).join(", ")}`,
      ...findings.flatMap((finding) => inListing(finding, "!")),
      ...remarks.flatMap((remark) => inListing(remark, "~")),
      ...results.flatMap((result) => linesOfResult(result, audience, situationOf(result.tool))),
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
