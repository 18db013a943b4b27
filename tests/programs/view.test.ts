// Records real calls, and tests the recording's page in Chromium.
import { copyFile, readFile, truncate, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { launchChromium, playwrightServer } from "@toolpipe/fixtures/browser";
import { RAW, rawHost } from "@toolpipe/fixtures/cli";
import { listen } from "@toolpipe/fixtures/connect";
import { ROOT, scratch } from "@toolpipe/fixtures/helpers";
import { LOAVES, openPage, recordingHost, SHOP } from "@toolpipe/fixtures/recordings";
import { image, text } from "@toolpipe/fixtures/results";
import { afterAll, beforeAll, expect, test } from "vitest";

const attack = (how) => `window.attacked=${JSON.stringify(how)}`;
const MARKUP = `</script><script>${attack("script")}</script><!--<script><img src=x onerror='${attack("img")}'><b id=planted>&amp;</b>\u2028\0`;
const SVG = `<svg xmlns="http://www.w3.org/2000/svg" onload='${attack("svg")}'><script>${attack("svg")}</script><image href="http://127.0.0.1:9/x"/></svg>`;
const FULL_OF_MARKUP = {
  content: [
    text(MARKUP),
    image(btoa(SVG), { mimeType: "image/svg+xml" }),
    image(btoa(SVG)),
    image(btoa("x"), { mimeType: `image/png"><script>${attack("type")}</script>` }),
    { type: "resource_link", uri: `javascript:${attack("link")}`, name: MARKUP },
    { type: "resource", resource: { uri: "ui://page", mimeType: "text/html", text: MARKUP } },
  ],
  structuredContent: { [MARKUP]: [MARKUP], id: "$BIG" },
};

const cleanUps = [];
let [home, recording, browser] = [];

const asCodex = (args, options) =>
  recordingHost(recording, args, { ...options, onEnd: (end) => cleanUps.push(end) });

const answering = (result) => ({
  line: `{"jsonrpc":"2.0","id":$ID,"result":${JSON.stringify(result).replace('"$BIG"', "12345678901234567891")}}`,
});

beforeAll(async () => {
  home = await scratch((end) => cleanUps.push(end));
  recording = join(home, "calls.jsonl");
  const shop = await listen((_, response) => response.setHeader("content-type", "text/html").end(SHOP));
  cleanUps.push(shop.close);
  const real = await asCodex(["--", ...(await playwrightServer(home))], { cwd: home, env: { HOME: home } });
  await real.call("browser_navigate", { url: shop.url.href });
  await real.call("browser_take_screenshot", { type: "png" });
  await real.call("browser_snapshot", {});
  await real.call("browser_click", { element: "Pay", target: "e99999" });
  const orders = `() => [...document.querySelectorAll("tr")].map(({ cells }) => ({ order: cells[0].innerText, loaf: cells[1].innerText, state: cells[3].innerText }))`;
  await real.call("browser_evaluate", { function: orders });
  const raw = await asCodex(["--", ...RAW]);
  await raw.call("raw", answering(FULL_OF_MARKUP));
  await raw.call("raw", answering({ content: [] }));
  await raw.call(MARKUP, { [MARKUP]: MARKUP });
  browser = await launchChromium(home);
  cleanUps.push(() => browser.close());
}, 120_000);
afterAll(async () => {
  for (const end of cleanUps.reverse()) await end();
});

const open = (file = recording, options = {}) => openPage(browser, file, options);

test("lists the calls, and filters them", async () => {
  const { page, tools, textIn, search } = await open();
  const real = ["navigate", "take_screenshot", "snapshot", "click", "evaluate"].map(
    (name) => `browser_${name}`,
  );
  expect(await tools()).toEqual([...real, "raw", "raw", MARKUP]);
  await page.getByLabel("Errors").check();
  expect(await tools()).toEqual(["browser_click", MARKUP]);
  expect(await textIn(".sent")).toContain("e99999");
  expect(await textIn("#count")).toBe("2 of 8 calls");
  await page.getByLabel("Errors").uncheck();
  await page.getByLabel("Changed").check();
  // The failed click counts as changed, since the proxy adds a line for Codex CLI's model that marks it as an
  // error.
  expect(await tools()).toEqual(["browser_snapshot", "browser_click", "browser_evaluate", "raw", "raw"]);
  await search("empty result");
  expect(await textIn(".sent")).toContain("The result is empty");
  expect(await textIn(".got")).toContain("[The tool ran, and gave an empty result.]");
  await search("no such thing");
  expect(await textIn("main")).toBe("No call passes these filters.");
});

test("shows an image as an image, on both sides", async () => {
  const { page, pick } = await open();
  await pick(1);
  const [sent, got] = [page.locator(".sent img"), page.locator(".got img")];
  for (const each of [sent, got])
    expect(await each.evaluate((element) => element.decode().then(() => element.naturalWidth))).toBe(1280);
  const [left, right] = [await sent.boundingBox(), await got.boundingBox()];
  expect(left.x + left.width).toBeLessThan(right.x);
});

test("shows what a cut has left the model, and which stage made it and why", async () => {
  const { page, textIn, pick } = await open();
  await pick(2);
  expect(await textIn(".stages")).toMatch(
    /budget.*changed \/content\/0\/text.*the host cuts text at 12000 bytes/s,
  );
  expect(await textIn(".got")).toMatch(/^The model got, on Codex CLI.*Go on with read_result/s);
  const more = page.getByRole("button", { name: /Show more/ });
  while (await more.count()) await more.first().click();
  expect(await textIn(".got")).not.toContain("Order 399");
  expect(await textIn(".sent")).toContain("Order 399");
});

test("keeps markup, scripts and SVG as text, and folds JSON with its digits", async () => {
  const { page, pick } = await open();
  const unfold = async () => {
    const closed = page.locator("main details:not([open]) > summary");
    while (await closed.count()) await closed.first().click();
  };
  await pick(7);
  await unfold();
  expect(await page.locator("h2 .tool").textContent()).toBe(MARKUP);
  await pick(5);
  await unfold();
  const texts = await page.locator(".sent .text").allTextContents();
  expect(texts.filter((each) => each === MARKUP)).toHaveLength(2);
  expect(texts.filter((each) => each === SVG)).toHaveLength(2);
  expect(await page.evaluate("window.attacked")).toBeUndefined();
  expect(await page.locator("#planted, svg, a, iframe, main script, .sent img").count()).toBe(0);

  const data = page.locator(".sent .part", { hasText: "structured content" }).locator(".json");
  expect(await data.innerText()).toContain("id: 12345678901234567891");
  await data.locator("summary").first().click();
  expect(await data.innerText()).not.toContain("id:");
});

test("is read by keyboard alone", async () => {
  const { page, textIn, tools } = await open();
  const after = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
    return textIn("h2 .tool");
  };
  expect(await after("ArrowDown", "j")).toBe("browser_snapshot");
  expect(await page.locator("#calls").getByRole("option", { selected: true }).innerText()).toContain(
    "browser_snapshot",
  );
  expect(await after("Escape", "End", "k")).toBe("raw");
  expect(await after("e")).toBe("browser_click");
  expect(await after("e", "/", "_", "e", "v", "Enter")).toBe("browser_evaluate");
  expect(await tools()).toEqual(["browser_evaluate"]);
  await after("Enter", "Tab", "Enter");
  await page.locator(".arguments .json").waitFor();
  expect(await textIn(".arguments")).toContain("querySelectorAll");
  await page.reload();
  expect(await textIn("h2 .tool")).toBe("browser_evaluate");
});

test("a recording whose last line was cut off opens, and says so", async () => {
  const [file, bytes] = [join(home, "cut.jsonl"), await readFile(recording)];
  await writeFile(file, bytes);
  await truncate(file, bytes.length - 40);
  const { textIn, stderr } = await open(file);
  expect(await textIn("#count")).toBe("7 calls");
  for (const said of [stderr, await textIn("#notes")])
    expect(said).toContain("1 line is cut off or damaged, and is left out: cut.jsonl:8");
});

test("a recording of the first version opens whole", async () => {
  const file = join(home, "first.jsonl");
  await copyFile(join(ROOT, "fixtures/formats/recording-1-session.jsonl"), file);
  const { pick, tools, textIn, stderr } = await open(file);
  expect([stderr, await tools()]).toEqual([
    "",
    ["text", "read_result", "image", "raw", "hang", "die", "text"],
  ]);
  const told = [
    /Read by #2 read_result.*text, 2.6 kB.*Cut 1198 of 2602/s,
    /Reads the result of #1 text.*a stage gave the answer.*xxx"/s,
    /image\/png, 67 B.*image\/png, 67 B/s,
    /Changes to an error were not recorded.*did not note where its error came from.*The oven is too hot/s,
    /the host gave up.*Timed out/s,
    /killed by SIGKILL/,
    /call_tool.*metaTools.*"xxx"/s,
  ];
  for (const [index, words] of told.entries()) {
    await pick(index);
    expect(await textIn("#call")).toMatch(words);
  }
  expect(await textIn("#error-count")).toBe("3");
});

test("a recording of 10,000 calls opens, with only the rows in sight", async () => {
  const file = join(home, "many.jsonl");
  const host = rawHost(["--record", file, "--host", "codex-cli", "--", ...RAW]);
  for (let index = 1; index <= 10_000; index++) {
    const result = {
      content: [text(`call ${index}`)],
      structuredContent: { loaves: LOAVES },
      isError: index % 1000 === 0,
    };
    await host.call("raw", answering(result));
  }
  const { page, textIn, tools } = await open(file);
  expect(await textIn("#count")).toBe("10,000 calls");
  // Holding a key down adds only one entry to the history. A browser would refuse a new address for every
  // repeat, and would complain on its console.
  for (let repeat = 0; repeat < 250; repeat++) await page.keyboard.down("ArrowDown");
  await page.keyboard.up("ArrowDown");
  expect(await page.evaluate("location.hash")).toBe("#251");
  await page.evaluate("history.back()");
  await page.locator(".got").getByText("call 1", { exact: true }).waitFor();
  await page.keyboard.press("End");
  expect(await textIn(".got")).toContain("call 10000");
  expect(await page.locator("#calls").getByRole("option", { selected: true }).innerText()).toContain(
    "#10000",
  );
  expect((await tools()).length).toBeLessThan(50);
  await page.keyboard.press("e");
  expect(await tools()).toHaveLength(10);
  await page.keyboard.type("e/call 999");
  await page.getByText("11 of 10,000 calls").waitFor();
});
