// Real calls are recorded, and their page is opened in Chromium. With SCREENSHOTS set to a folder, pictures of it go there.
import { readFile, truncate, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { launchChromium, playwrightServer } from "@toolpipe/fixtures/browser";
import { HELLO, RAW, rawHost, toolpipe } from "@toolpipe/fixtures/cli";
import { listen } from "@toolpipe/fixtures/connect";
import { scratch } from "@toolpipe/fixtures/helpers";
import { image, text } from "@toolpipe/fixtures/results";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";

const LOAVES = ["Rye", "Spelt", "Sourdough", "Brioche", "Baguette", "Focaccia"];
const SHOP = `<title>Bakery</title><body style="margin:0;font:20px sans-serif;background:#fbf4e8;color:#4a2c12">
  <h1 style="margin:0;padding:24px 32px;background:#8a4b1c;color:#fff">Today's orders</h1>
  <table style="margin:16px 32px;width:90%;line-height:2">${Array.from(
    { length: 400 },
    (_, id) =>
      `<tr><td>Order ${id + 1}<td>${LOAVES[id % 6]}<td>${2 + (id % 4)} loaves<td>${id % 9 ? "sent" : "late"}`,
  ).join("")}</table>`;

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

async function asCodex(args, options) {
  const host = rawHost(["--record", recording, ...args], { ...options, onEnd: (end) => cleanUps.push(end) });
  await host.ask("initialize", { ...HELLO, clientInfo: { name: "codex-mcp-client", version: "1" } });
  host.child.stdin.write('{"jsonrpc":"2.0","method":"notifications/initialized"}\n');
  await host.ask("tools/list", {});
  return host;
}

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

/** Makes the page of a recording and opens it. The test fails if the page has an error or asks for anything. */
async function open(file = recording, options = {}) {
  const { status, stdout, stderr } = await toolpipe(["view", file]);
  const url = pathToFileURL(`${file}.html`).href;
  expect([status, stdout]).toEqual([0, expect.stringContaining(url)]);
  const page = await browser.newPage({ viewport: { width: 1400, height: 820 }, locale: "en-GB", ...options });
  const troubles = [];
  page.on("request", (request) => request.url().startsWith(url) || troubles.push(request.url()));
  page.on("pageerror", (error) => troubles.push(error.message));
  page.on("console", (message) => troubles.push(message.text()));
  onTestFinished(async () => {
    await page.close();
    expect(troubles).toEqual([]);
  });
  await page.goto(url);
  const textIn = (selector) => page.locator(selector).innerText();
  const tools = () => page.locator("[role=option] .tool").allTextContents();
  const pick = (index) => page.getByRole("option").nth(index).click();
  return { page, textIn, tools, pick, stderr };
}

test("lists the calls, and filters them", async () => {
  const { page, tools, textIn } = await open();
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
  // The failed click is among them, since Codex CLI's model is given a line that says it is an error.
  expect(await tools()).toEqual(["browser_snapshot", "browser_click", "browser_evaluate", "raw", "raw"]);
  await page.getByRole("searchbox").fill("empty");
  expect(await textIn(".sent")).toContain("The result is empty");
  expect(await textIn(".got")).toContain("[The tool ran, and gave an empty result.]");
  await page.getByRole("searchbox").fill("no such thing");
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
  expect(await page.getByRole("option", { selected: true }).innerText()).toContain("browser_snapshot");
  expect(await after("End", "k")).toBe("raw");
  expect(await after("e")).toBe("browser_click");
  expect(await after("e", "/", "e", "v", "Enter")).toBe("browser_evaluate");
  expect(await tools()).toEqual(["browser_evaluate"]);
  await after("Enter", "Tab", "Enter");
  await page.locator(".arguments .json").waitFor();
  expect(await textIn(".arguments")).toContain("querySelectorAll");
  await page.reload();
  expect(await textIn("h2 .tool")).toBe("browser_evaluate");
});

test.each([
  ["light", 0.8, 1],
  ["dark", 0, 0.05],
])("in %s, all its text has the contrast that WCAG asks for", async (colorScheme, darkest, lightest) => {
  const { page, pick } = await open(recording, { colorScheme });
  if (process.env.SCREENSHOTS) {
    await page.getByRole("searchbox").fill("browser");
    await pick(2);
    await page.screenshot({ path: join(process.env.SCREENSHOTS, `view-${colorScheme}.png`) });
    await page.getByRole("searchbox").clear();
  }
  await pick(5);
  const { ground, ratios } = await page.evaluate(() => {
    function luminance(colour) {
      const [r, g, b] = colour.match(/[\d.]+/g).map((part) => ((part / 255 + 0.055) / 1.055) ** 2.4);
      return 0.2126 * r + 0.7152 * g + 0.0722 * b;
    }
    function groundOf(element) {
      const { backgroundColor } = getComputedStyle(element);
      return backgroundColor === "rgba(0, 0, 0, 0)"
        ? groundOf(element.parentElement)
        : luminance(backgroundColor);
    }
    const ratios = [...document.querySelectorAll("header *, nav :not(input), main *")].map((element) => {
      const pair = [luminance(getComputedStyle(element).color), groundOf(element)];
      return (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05);
    });
    return { ground: groundOf(document.body), ratios };
  });
  expect(ground).toSatisfy((value) => value >= darkest && value <= lightest + 1e-9);
  expect(Math.min(...ratios)).toBeGreaterThanOrEqual(4.5);
});

test("a recording whose last line was cut off opens, and says so", async () => {
  const [file, bytes] = [join(home, "cut.jsonl"), await readFile(recording)];
  await writeFile(file, bytes);
  await truncate(file, bytes.length - 40);
  const { textIn, tools, stderr } = await open(file);
  expect(await tools()).toHaveLength(7);
  for (const said of [stderr, await textIn("#notes")])
    expect(said).toContain("1 line is cut off or damaged, and is left out: cut.jsonl:8");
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
  await page.keyboard.press("End");
  expect(await textIn(".got")).toContain("call 10000");
  expect(await page.getByRole("option", { selected: true }).innerText()).toContain("#10000");
  expect((await tools()).length).toBeLessThan(50);
  await page.keyboard.press("e");
  expect(await tools()).toHaveLength(10);
});
