// Checks a server's `tools/list` for `toolpipe check`: what SDK clients reject, and what is valid but
// troubles some hosts.

import { type Change, pipeline, type Tool } from "@toolpipe/core";
import { isReader } from "@toolpipe/core/internal";
import type { Fields } from "@toolpipe/core/jsonrpc";
import { isRecord, omit, toolsOn } from "@toolpipe/core/kit";
import { type HostProfile, hostProfiles } from "@toolpipe/hosts";
import { type ListingNeeds, plainListing, repair } from "@toolpipe/repair";
import { type CheckFinding, FIX_WITH_ALIASES } from "./findings.js";
import { listedBy } from "./listed.js";
import { markOn } from "./proxy-mark.js";
import { replay } from "./replay.js";

export interface CheckedListing {
  findings: CheckFinding[];
  /** Things that are valid and common, and trouble only some hosts. They don't affect the exit status. */
  remarks: CheckFinding[];
}

const FIX_WITH_REPAIR = "repair()";
const FIX_WITH_FOR_HOST = "forHost()";
/** The most tool names that one message lists. */
const MAX_NAMES_SHOWN = 5;
/**
 * The longest tool name that model providers accept. A shorter name may still be too long once a host adds
 * its prefix.
 */
const MAX_TOOL_NAME_LENGTH = 64;

/** So many tools fail these requirements that each is only a remark, and not a finding. */
const COMMON_NEEDS: (keyof ListingNeeds)[] = ["inlineRefs", "properties", "singleTypes", "stringEnums"];

/** For each requirement that a host may have of a listing, a description of what a tool has that fails it. */
const UNMET: Record<keyof ListingNeeds, (value: unknown) => string> = {
  flatRoot: () => "A combinator or a condition at the root of inputSchema",
  inlineRefs: () => "A $ref in inputSchema",
  items: () => "An array without one schema as its items",
  properties: () => "An inputSchema without properties",
  plainPatterns: () => "A pattern with \\p{…}, \\u{…} or a named group",
  singleTypes: () => "A list as a type",
  stringEnums: () => "An enum or a const that is not of strings",
  argumentNames: () => "An argument's name that is not 1 to 64 letters, digits, _, . and -",
  toolNames: (value) =>
    value === "plain"
      ? "A name with more than letters, digits, _ and -"
      : "A name that equals another once every character but letters, digits and - is replaced by _",
  maxToolName: (value) => `A name of over ${value} characters`,
};

/** Finds what is wrong with a listing, given its pages as the server sent them. */
export async function checkListing(
  pages: Fields[],
  protocolVersion: string,
  profiles: Record<string, HostProfile> = hostProfiles,
): Promise<CheckedListing> {
  // Fetching stops early only when the cursors or the pages repeat, so a cursor on the last page means a
  // loop.
  const lastCursor = pages.at(-1)?.nextCursor ?? undefined;
  const refusals: CheckFinding[] = [];
  const changes: Change[] = [];
  const repairedPages: Fields[] = [];
  const pipe = pipeline([repair()], { onListingChange: (change) => changes.push(change) });
  for (const sent of pages) {
    // Each page is replayed alone, without the cursor that the client would follow.
    const page = typeof sent.nextCursor === "string" ? omit(sent, "nextCursor") : sent;
    const verdict = await replay(protocolVersion, page);
    const repaired = await replay(protocolVersion, page, { pipe });
    if ("received" in repaired) repairedPages.push(repaired.received);
    if (!("rejected" in verdict) || refusals.length > 0) continue;
    const message = `SDK clients reject the whole listing: ${verdict.rejected}`;
    refusals.push({
      kind: "rejected",
      message,
      ...("received" in repaired && { mendedBy: FIX_WITH_REPAIR }),
    });
  }
  const cursorLoop: CheckFinding = {
    kind: "endless",
    message: "The listing's cursors form a loop, so a client that follows them never finishes",
    mendedBy: FIX_WITH_REPAIR,
  };
  const tools = toolsOn(repairedPages);
  const unmet = await unmetNeeds(tools, profiles);
  return {
    findings: [
      ...refusals,
      ...findingsFromRepairs(changes),
      ...(lastCursor === undefined ? [] : [cursorLoop]),
      ...unmet.findings,
    ],
    remarks: [...unmet.remarks, ...remarksOnArguments(tools)],
  };
}

/**
 * Makes one finding for each field of a tool definition that `repair` has changed, with all the tools that it
 * affects.
 */
function findingsFromRepairs(changes: Change[]): CheckFinding[] {
  const places = new Map<string, Set<string>>();
  for (const { tool, path, kind } of changes) {
    const inTool = tool === undefined ? path : path.replace(/^\/tools\/\d+/, "");
    // `repair` keeps what it has removed in `_meta`, so an addition there is not a fault of its own.
    if (kind === "added" && inTool.startsWith("/_meta")) continue;
    const place = inTool.startsWith("/outputSchema") ? "/outputSchema" : inTool;
    places.set(place, (places.get(place) ?? new Set()).add(tool ?? ""));
  }
  return [...places].map(([place, names]): CheckFinding => {
    const tools = [...names].filter(Boolean);
    const where = tools.length > 0 ? `, in ${nameList(tools)}` : ", in the page";
    if (place === "/outputSchema") {
      const message = `An SDK client refuses the outputSchema, can't compile it or misreads it${where}`;
      return { kind: "output-schema", message, tools, mendedBy: FIX_WITH_REPAIR };
    }
    const message = place === "" ? `A name is listed twice${where}` : `${place} is not valid${where}`;
    return { kind: "invalid", message, tools, mendedBy: FIX_WITH_REPAIR };
  });
}

/**
 * Finds the tools that fail a host's requirement, by seeing which of them `plainListing` rewrites to meet it.
 * `forHost()` meets a profile's `listing` requirements by default, and its `toolAliases` only with `aliases`.
 */
async function unmetNeeds(tools: Tool[], profiles: Record<string, HostProfile>): Promise<CheckedListing> {
  const hostsByNeed = new Map<string, string[]>();
  for (const { title = "", listing = {}, toolAliases = {} } of Object.values(profiles)) {
    for (const [need, value] of Object.entries({ ...toolAliases, ...listing }).filter(([, each]) => each)) {
      const key = JSON.stringify([need, value, need in listing]);
      hostsByNeed.set(key, [...(hostsByNeed.get(key) ?? []), title]);
    }
  }
  const checked: CheckedListing = { findings: [], remarks: [] };
  for (const [key, hosts] of hostsByNeed) {
    const [need, value, isMetByDefault] = JSON.parse(key) as [keyof ListingNeeds, unknown, boolean];
    const listed = await listedBy(plainListing({ [need]: value }), tools);
    // A lower limit leaves room for a host's prefix. A name that is over the providers' limit is reported
    // under that limit alone.
    const isForPrefix = need === "maxToolName" && Number(value) < MAX_TOOL_NAME_LENGTH;
    const names = tools
      .filter(
        (tool, index) => listed[index] !== tool && !(isForPrefix && tool.name.length > MAX_TOOL_NAME_LENGTH),
      )
      .map(({ name }) => name);
    if (names.length === 0) continue;
    const isCommon = COMMON_NEEDS.includes(need) || isForPrefix;
    checked[isCommon ? "remarks" : "findings"].push({
      kind: "awkward",
      message: `${UNMET[need](value)}, in ${nameList(names)}, can make tools unusable on ${hosts.join(", ")}`,
      tools: names,
      mendedBy: isMetByDefault ? FIX_WITH_FOR_HOST : FIX_WITH_ALIASES,
    });
  }
  return checked;
}

/** Remarks on the tools that have arguments other than strings, which some hosts send as strings. */
function remarksOnArguments(tools: Tool[]): CheckFinding[] {
  const hasNonStringArgument = ({ inputSchema: { properties } }: Tool): boolean =>
    isRecord(properties) &&
    Object.values(properties).some((each) => isRecord(each) && each.type !== "string");
  // Tools behind a proxy with the default stages (any mark but "none") are skipped, since those stages
  // convert the arguments.
  const names = tools
    .filter((tool) => hasNonStringArgument(tool) && !isReader(tool) && (markOn(tool) ?? "none") === "none")
    .map(({ name }) => name);
  const message = `Some hosts send every argument as a string, which a strict server refuses for ${nameList(names)}`;
  return names.length > 0 ? [{ kind: "arguments", message, tools: names, mendedBy: FIX_WITH_REPAIR }] : [];
}

function nameList(names: string[]): string {
  const more = names.length > MAX_NAMES_SHOWN ? ` and ${names.length - MAX_NAMES_SHOWN} more` : "";
  return names.slice(0, MAX_NAMES_SHOWN).join(", ") + more;
}
