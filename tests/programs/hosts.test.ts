// Runs real hosts against a stand-in model, both alone and behind the proxy, and checks what reaches the
// model. It also checks each host's profile against what the host really does.

import { pipeline } from "@toolpipe/core";
import { metaTools } from "@toolpipe/envelope";
import { ISSUES } from "@toolpipe/fixtures/asking";
import { TOOLPIPE } from "@toolpipe/fixtures/cli";
import { httpHandler, listen, script } from "@toolpipe/fixtures/connect";
import { hostTools, PICTURE } from "@toolpipe/fixtures/host-results";
import { amongTried, drive, REAL_HOSTS, Stalled } from "@toolpipe/fixtures/real-hosts/drive";
import { judge } from "@toolpipe/fixtures/real-hosts/judge";
import { LISTINGS, listingJudge } from "@toolpipe/fixtures/real-hosts/listings";
import { compared, faultsIn, measuredFile } from "@toolpipe/fixtures/real-hosts/measured";
import { prober } from "@toolpipe/fixtures/real-hosts/prober";
import { GROUPS, resultOf } from "@toolpipe/fixtures/real-hosts/rows";
import { makeServer } from "@toolpipe/fixtures/servers";
import { forHost, hostProfiles, shownOn } from "@toolpipe/hosts";
import { describe, test } from "vitest";

const node = (...args) => ({ command: process.execPath, args });
const alone = (group) => node(script("real-hosts/server.js"), group);
const proxied = (group, ...flags) =>
  node(TOOLPIPE, "proxy", ...flags, "--", process.execPath, ...alone(group).args);

/** Gemini CLI has only one provider, which accepts an image of any size. */
const MAX_SIDE = { "gemini-cli": Infinity };

async function outcomesOn(host, serverFor, groups = GROUPS) {
  const outcomes = {};
  for (const [group, rows] of Object.entries(groups)) {
    // If a host stalls on a row of the heavy group, that row keeps the fault "no answer".
    await drive(host, serverFor(group), judge(rows, outcomes, MAX_SIDE[host])).catch((error) => {
      if (!(error instanceof Stalled) || group !== "heavy") throw error;
    });
  }
  return outcomes;
}

const IMAGES = [
  ...["image_and_data", "embedded_image", "error_with_image", "text_and_image", "image_in_text", "svg"],
  ...["embedded_svg", "mislabelled_image", "wide_image", "tall_image", "heavy_image"],
];
const each = (rows, ...faults) => Object.fromEntries(rows.map((row) => [row, faults]));
const withheld = (...rows) => each(rows, "media missing");
const OPENCODE = withheld("audio", "bmp", "error_with_image");

/**
 * The faults that remain behind the proxy, because the host has no way to show that content. A BMP is not
 * converted, since sharp can't read it.
 */
const CANNOT = {
  "codex-cli": withheld("audio", "bmp", "embedded_pdf"),
  "gemini-cli": withheld("audio", "bmp", "error_with_image"),
  "claude-code": {},
  opencode: OPENCODE,
  kilo: OPENCODE,
  // Copilot CLI drops every image when it uses a custom provider, and the stand-in model has to be one.
  "copilot-cli": {
    ...each(IMAGES, "media missing", "no word of the media"),
    ...withheld("audio", "bmp", "image_in_text", "svg", "embedded_svg", "heavy_image"),
  },
  "qwen-code": {
    ...withheld("audio", "bmp", "embedded_pdf"),
    ...each(["error_and_data", "error_text"], "text-marker repeated"),
  },
  "cline-cli": withheld(...IMAGES, "audio", "bmp", "embedded_pdf"),
  "continue-cli": {
    ...withheld(...IMAGES, "audio", "bmp", "embedded_pdf"),
    // Continue CLI gets no `read_result` to fetch the original text with, so the image is left in the text.
    image_in_text: ["media missing", "base64 in text"],
  },
};

/**
 * The rows that are worse behind the proxy. Alone, Copilot CLI remarks on this image's wrong type. Once the
 * proxy has corrected the type, the host silently drops the image like any other.
 */
const WORSE = { "copilot-cli": ["mislabelled_image"] };

/**
 * `listingJudge` applies the rules of the strictest provider. These hosts have only one provider, which
 * accepts these faults.
 */
const TAKEN = {
  "claude-code": { no_items: ["no items"], no_properties: ["no properties"] },
  "gemini-cli": { dotted: ["name refused"] },
};

/** The rows that only an alias can fix. A tool gets an alias only if the config asks for aliases. */
const ON_NAMES = ["long_name", "long_twin", "dotted", "merging", "merging_twin"];
const withAliases = (group) => proxied(group, "--config", script("real-hosts/aliases.json"));

async function listingsOn(host, serverFor) {
  const outcomes = {};
  for (const [group, rows] of Object.entries(LISTINGS)) {
    const faults = await drive(host, serverFor(group), listingJudge(rows));
    for (const row of Object.keys(rows)) outcomes[row] = { faults: faults[row] };
  }
  return outcomes;
}

/** The traits of a profile that the probe can measure, and that must match exactly. */
const TOLD = [
  ...["shows", "errorShows", "keepsMedia", "showsJson", "image", "link", "embeddedText", "embeddedImage"],
  ...["errorBlocks", "parsesFirstText", "rendersWidgets"],
];
const OWN_PROVIDER = { "copilot-cli": { image: "drops", embeddedImage: "drops", errorBlocks: undefined } };

/**
 * The rows that a host's profile predicts wrongly: media that passes only with some models, an empty image,
 * and a BMP that the host converts.
 */
const UNTOLD = {
  "codex-cli": ["audio"],
  "gemini-cli": ["empty_image"],
  "qwen-code": ["embedded_pdf", "audio"],
  opencode: ["bmp"],
  kilo: ["bmp"],
};

describe.concurrent.each(REAL_HOSTS)("%s", (host) => {
  test("behind the proxy gets all that it can express, and nothing less than alone", async ({ expect }) => {
    const { after, worse, report } = await compared(host, host, {
      alone: () => outcomesOn(host, alone),
      proxied: () => outcomesOn(host, proxied),
    });
    expect.soft(faultsIn(after)).toEqual(CANNOT[host]);
    expect.soft(worse).toEqual(WORSE[host] ?? []);
    // Behind the proxy, the host never has to cut a result itself and save it to a file.
    expect.soft(Object.keys(after).filter((row) => after[row].way === "from a file")).toEqual([]);
    await expect(report).toMatchFileSnapshot(measuredFile(host));
  });

  test("behind the proxy offers each awkward tool with its arguments, and calls it", async ({ expect }) => {
    const { after, worse, report } = await compared(host, `${host}.listings`, {
      alone: () => listingsOn(host, alone),
      proxied: () => listingsOn(host, proxied),
    });
    expect.soft(worse).toEqual([]);
    expect
      .soft(Object.keys(faultsIn(after)).filter((row) => !ON_NAMES.includes(row) && !TAKEN[host]?.[row]))
      .toEqual([]);
    expect.soft(faultsIn(await listingsOn(host, withAliases))).toEqual(TAKEN[host] ?? {});
    await expect(report).toMatchFileSnapshot(measuredFile(`${host}.listings`));
  });

  test("gives its model the words and the media that shownOn says", async ({ expect }) => {
    const profile = { ...hostProfiles[host], ...OWN_PROVIDER[host] };
    const marks = (text) =>
      [...new Set(text.match(/[a-z]+-marker|4815162342|meta-secret|iVBORw0KGgo/g))].sort();
    async function* comparing() {
      const wrong = {};
      for (const [name, row] of Object.entries(GROUPS.short)) {
        // Data that doesn't fit its schema is a fault of the result, which no trait of a profile describes.
        if (name.endsWith("other_data")) continue;
        const real = yield { name };
        const blocks = shownOn(profile, await resultOf(row), { name, ...row.definition });
        const isMedia = ({ data, resource }) => data !== undefined || resource?.blob !== undefined;
        const told = [marks(blocks.map(({ text }) => text).join("\n")), blocks.some(isMedia)];
        const found = [marks(real.text), real.media.length > 0 || /saved to \//.test(real.text)];
        if (String(told) !== String(found)) wrong[name] = `told ${told}, found ${found}`;
      }
      return wrong;
    }
    const wrong = await drive(host, alone("short"), comparing());
    expect(Object.keys(wrong), JSON.stringify(wrong)).toEqual(UNTOLD[host] ?? []);
  });

  test("is told by the probe what its profile says", async ({ expect }) => {
    const profiles = await drive(host, node(TOOLPIPE, "probe"), prober());
    expect(Object.keys(profiles)).toEqual([host]);
    const [probed, row] = [profiles[host], { ...hostProfiles[host], ...OWN_PROVIDER[host] }];
    for (const trait of TOLD) expect.soft([trait, probed[trait]]).toEqual([trait, row[trait]]);
    expect.soft(probed.blockSeparator === "").toBe(row.blockSeparator === "");
    const limits = { ...row, maxTextBytes: row.maxTextChars ?? row.maxTextBytes };
    for (const trait of ["maxTextBytes", "maxLines", "maxErrorChars"]) {
      // The probe finds a limit to within an eighth, and then subtracts a tenth.
      const share = probed[trait] === limits[trait] ? 1 : probed[trait] / limits[trait];
      expect.soft(share, trait).toBeGreaterThan(0.78);
      expect.soft(share, trait).toBeLessThanOrEqual(1);
    }
  });
});

test.concurrent("Claude Code reads on in a log with read_result on its list of allowed tools", async ({
  expect,
}) => {
  const [rows, allowed] = [{ long: { log_110000: GROUPS.long.log_110000 } }, ["log_110000", "read_result"]];
  const outcomes = await outcomesOn("claude-code", (group) => ({ ...proxied(group), allowed }), rows);
  expect(outcomes.log_110000.faults).toEqual([]);
});

test.concurrent.for(["codex-cli", "claude-code"])(
  "%s gives its model the map and a query's answer inline",
  async (host, { expect }) => {
    function* asking() {
      const first = yield { name: "issues" };
      const { id } = JSON.parse(/Go on with read_result (\{.*?\})/.exec(first.text)[1]);
      const jq = '[.items[] | select(.state == "open" and any(.labels[]; .name == "p0")) | .number]';
      return [first.text, (yield { name: "read_result", arguments: { id, jq } }).text];
    }
    const [map, answer] = await drive(host, proxied("asked"), asking());
    for (const line of ['.next_cursor = "page-2"', ".items: array of 3000", '"open" (2000), "closed" (1000)'])
      expect(map).toContain(line);
    const numbers = ISSUES.filter(({ state, labels }) => state === "open" && labels.length > 0).map(
      ({ number }) => number,
    );
    expect(answer).toContain(JSON.stringify(numbers));
    expect(map.length + answer.length).toBeLessThan(8000);
  },
);

test.concurrent("Codex CLI gives its model a PDF's text, and a later page when it asks", async ({
  expect,
}) => {
  function* asking() {
    const first = yield { name: "report" };
    const call = JSON.parse(/For one, call read_result (\{.*?\})/.exec(first.text)[1]);
    return [first.text, (yield { name: "read_result", arguments: { ...call, page: 77 } }).text];
  }
  expect(await drive("codex-cli", proxied("asked"), asking())).toEqual([
    expect.stringContaining("Chapter 1. "),
    expect.stringContaining("Chapter 77. "),
  ]);
});

test.concurrent.for(amongTried("codex-cli", "gemini-cli", "claude-code", "opencode", "qwen-code"))(
  "%s loses no text and no data in the generic form",
  async (host, { expect }) => {
    const outcomes = await outcomesOn(host, (group) => proxied(group, "--host", "generic"), {
      short: GROUPS.short,
    });
    expect(Object.entries(faultsIn(outcomes)).filter(([, faults]) => /lost|refuses/.test(faults))).toEqual(
      [],
    );
  },
);

test("one gateway gets an envelope with an image to two hosts at once", async ({
  expect,
  onTestFinished,
}) => {
  const pipe = pipeline([forHost(), metaTools()]);
  const factory = () => pipe.attach(makeServer({ sdk: "v2", api: "Server" }, hostTools));
  const { url, close } = await listen(httpHandler({ sdk: "v2", transport: "http" }, factory));
  onTestFinished(close);
  function* throughGateway() {
    const { text, media } = yield { name: "call_tool", arguments: { name: "image_and_data" } };
    return [text.match(/data-marker|iVBOR/g), media.map(({ data }) => data)];
  }
  const shown = await Promise.all(
    ["codex-cli", amongTried("gemini-cli")[0] ?? "claude-code"].map((host) =>
      drive(host, { url }, throughGateway()),
    ),
  );
  expect(shown).toEqual(Array(2).fill([["data-marker"], [PICTURE]]));
});
