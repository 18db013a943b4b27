import { diff, type ToolResult } from "@toolpipe/core";
import type { Fields } from "@toolpipe/core/jsonrpc";
import { blocksOf, payloadOf, toolsOn } from "@toolpipe/core/kit";
import { unwrapResult } from "@toolpipe/envelope";
import { markDigits, printable } from "@toolpipe/proxy/kit";
import type { Flags } from "../arguments.js";
import { UsageError } from "../usage-error.js";
import { CASES, type FidelityCase } from "./cases.js";
import { BareClient } from "./client.js";
import type { CheckReport } from "./report.js";
import { launch } from "./tested-proxy.js";

interface CaseOutcome {
  verdict: "kept" | "offloaded" | "changed" | "lost" | "error" | "no answer";
  /** What was added, changed or removed, or the error. */
  details: string[];
}

/**
 * Runs `toolpipe check --through`: sends each test result through a proxy, on one connection, and compares
 * what arrives with what was sent. A result survives if nothing was changed or removed, or if its payload can
 * be read back from a link.
 */
export async function checkThrough(flags: Flags, timeoutSeconds: number): Promise<CheckReport> {
  const proxy = await launch(flags);
  const rows: (CaseOutcome & { feature: string; survived: boolean })[] = [];
  let client: BareClient | undefined;
  try {
    client = await BareClient.connect({ targets: [proxy.target] }, timeoutSeconds);
    const call = await callerFor(client);
    for (const each of CASES) {
      const { verdict, details } = await tryCase(each, call, client);
      const survived = verdict === "kept" || verdict === "offloaded";
      rows.push({ feature: each.feature, survived, verdict, details });
    }
  } finally {
    await client?.close();
    await proxy.stop();
  }
  const survivors = rows.filter(({ survived }) => survived).length;
  const lines = rows.map(
    ({ feature, verdict, details }) =>
      `| ${feature} | ${verdict} | ${printable(details.join(", ")).replaceAll("|", "\\|")} |`,
  );
  const table = ["| sent | arrived | details |", "|---|---|---|", ...lines];
  return {
    isClean: survivors === rows.length,
    data: { rows },
    text: [...table, "", `${survivors} of ${rows.length} survived.`].join("\n"),
  };
}

type FixtureToolCaller = (tool: string) => ReturnType<BareClient["ask"]>;

/**
 * Returns a function that calls a tool of the fixture server. A gateway may prefix the tools' names, or hide
 * the tools behind `call_tool`, so that is found out from one known name.
 */
async function callerFor(client: BareClient): Promise<FixtureToolCaller> {
  const KNOWN_TOOL = "unknown_block_field";
  const listed = toolsOn(await client.listPages()).map(({ name }) => name);
  const isHidden = !listed.some((name) => name.endsWith(KNOWN_TOOL)) && listed.includes("call_tool");
  const names = isHidden
    ? (JSON.stringify(await client.require("tools/call", { name: "list_tools", arguments: {} })).match(
        /[\w./-]+/g,
      ) ?? [])
    : listed;
  const prefix = names.find((name) => name.endsWith(KNOWN_TOOL))?.slice(0, -KNOWN_TOOL.length);
  if (prefix === undefined) throw new UsageError("The proxy does not list the tools of the server behind it");
  return async (tool) => {
    const call = { name: prefix + tool, arguments: {} };
    if (!isHidden) return client.ask("tools/call", call);
    const response = await client.ask("tools/call", { name: "call_tool", arguments: call });
    return response?.result ? { ...response, result: unwrapResult(response.result as ToolResult) } : response;
  };
}

async function tryCase(
  { tool, result, expected = result() }: FidelityCase,
  call: FixtureToolCaller,
  client: BareClient,
): Promise<CaseOutcome> {
  const response = await call(tool);
  if (!response) return { verdict: "no answer", details: [] };
  if (response.error) return { verdict: "error", details: [String(response.error.message)] };
  // `markDigits` turns a number that a double can't hold into a string of its digits, so that rounding shows
  // as a change.
  const changes = diff(markDigits(expected), markDigits(response.result));
  const details = changes.map(({ kind, path }) => `${kind} ${path}`);
  const hasFailed = response.result?.isError && !expected.isError;
  if (!hasFailed && changes.every(({ kind }) => kind === "added")) return { verdict: "kept", details };
  if (await isOffloaded(expected, response.result, client))
    return { verdict: "offloaded", details: ["its link reads back whole"] };
  return { verdict: changes.some(({ kind }) => kind === "removed") ? "lost" : "changed", details };
}

/** Whether the payload was replaced by a resource link from which it can be read back unchanged. */
async function isOffloaded(sent: Fields, arrived: Fields | undefined, client: BareClient): Promise<boolean> {
  const payload = payloadOf((sent as ToolResult).content[0]);
  const link = blocksOf(arrived as ToolResult)?.find((block) => block?.type === "resource_link");
  if (!payload || !link) return false;
  const { contents } = (await client.ask("resources/read", { uri: link.uri }))?.result ?? {};
  return Array.isArray(contents) && contents[0]?.blob === payload.data;
}
