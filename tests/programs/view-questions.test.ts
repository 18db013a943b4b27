// Records calls to real servers, and checks that the recording's page answers the questions of a user who is
// debugging. If SCREENSHOTS names a folder, pictures of the page are saved there.
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { launchChromium, launchFirefox, playwrightServer } from "@toolpipe/fixtures/browser";
import { eventually, RAW, toolpipe } from "@toolpipe/fixtures/cli";
import { listen, officialServer } from "@toolpipe/fixtures/connect";
import { scratch } from "@toolpipe/fixtures/helpers";
import { photo } from "@toolpipe/fixtures/pictures";
import { openPage, recordingHost, SHOP } from "@toolpipe/fixtures/recordings";
import { text } from "@toolpipe/fixtures/results";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";

const ROWS = Array.from({ length: 3000 }, (_, id) => ({ id, loaf: "rye", notes: { by: `baker ${id}` } }));
ROWS[2500].notes.by = "Zoë Quince";
ROWS[2900].notes.by = `${"Kneaded by hand. ".repeat(200)}A quince glaze.`;
const MARKUP = "<img src=x onerror=window.attacked=1>";
const KEY = ["ghp", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"].join("_");
const NARROW = { viewport: { width: 375, height: 740 } };

const cleanUps = [];
const onEnd = (end) => cleanUps.push(end);
/**
 * For each call that a test looks at, by name: its number in the recording, and the result that the host
 * received.
 */
const [number, given] = [{}, {}];
let [home, recording, browser, picture] = [];

const hostOf = (name, args, options) =>
  recordingHost(recording, ["--name", name, ...args], { cwd: home, env: { HOME: home }, onEnd, ...options });
const lines = async () => (await readFile(recording, "utf8")).split("\n").filter(Boolean);
const line = (fields) => ({ line: `{"jsonrpc":"2.0","id":$ID,${JSON.stringify(fields).slice(1)}` });
const textOf = (name) => given[name].content.map((block) => block.text ?? "").join("");
const idIn = (name) => /"id\\*":\\*"([^"\\]+)/.exec(textOf(name).split("read_result ").at(-1))[1];

async function configOf(config) {
  const file = join(home, `${Object.keys(config)}.json`);
  await writeFile(file, JSON.stringify(config));
  return file;
}

async function noting(name, call) {
  given[name] = (await call).result;
  number[name] = (await lines()).length;
}

async function recordBrowser() {
  const shop = await listen((_, response) => response.setHeader("content-type", "text/html").end(SHOP));
  onEnd(shop.close);
  const host = await hostOf("playwright", ["--", ...(await playwrightServer(home))]);
  await host.call("browser_navigate", { url: shop.url.href });
  await noting("screenshot", host.call("browser_take_screenshot", { type: "png" }));
  await noting("snapshot", host.call("browser_snapshot", {}));
  await noting("search", host.call("read_result", { id: idIn("snapshot"), search: "Order 399" }));
  await noting("page", host.call("read_result", { id: idIn("snapshot"), offset: 12_000 }));
  await noting("click", host.call("browser_click", { element: "Pay", target: "e99999" }));
}

async function recordFiles() {
  const files = ["--", process.execPath, officialServer("filesystem"), home];
  picture = await (await photo(3000, 2000)).jpeg({ quality: 95 }).toBuffer();
  await writeFile(join(home, "oven.jpg"), picture);
  await writeFile(join(home, "orders.json"), JSON.stringify(ROWS));
  const host = await hostOf("files", ["--use", "references", ...files], { client: "claude-code" });
  await noting("orders", host.call("read_text_file", { path: join(home, "orders.json") }));
  const content = `toolpipe://store/${idIn("orders")}`;
  await noting("copy", host.call("write_file", { path: join(home, "copy.json"), content }));
  for (const [name, resize] of Object.entries({ shrunk: true, withheld: false })) {
    const config = await configOf({ resize, profiles: { small: { title: "Small", maxDimension: 2000 } } });
    const small = await hostOf("files", ["--config", config, ...files], { client: "small" });
    await noting(name, small.call("read_media_file", { path: join(home, "oven.jpg") }));
  }
  const gateway = await hostOf("files", ["--meta-tools", ...files]);
  const inner = (name, args) => gateway.call("call_tool", { name, arguments: args });
  await writeFile(join(home, "steps.txt"), `${"Fold the dough.\n".repeat(2000)}Bake it.`);
  await noting("hidden", inner("read_multiple_files", { paths: [join(home, "steps.txt")] }));
  await noting("hiddenRead", inner("read_result", { id: idIn("hidden"), search: "Bake" }));
}

async function recordSlowCalls() {
  const config = await configOf({ profiles: { hasty: { title: "Hasty", callTimeoutMs: 2500 } } });
  const everything = ["--config", config, "--", process.execPath, officialServer("everything")];
  const host = await hostOf("everything", everything, { client: "hasty" });
  await noting("running", host.call("trigger-long-running-operation", { duration: 3, steps: 1 }));
  await noting("collected", host.call("read_result", { id: idIn("running") }));
  const research = { name: "simulate-research-query", arguments: { topic: "yeast" }, task: {} };
  await noting("task", host.ask("tools/call", research));
  await noting("taskResult", host.ask("tasks/result", { taskId: given.task.task.taskId }));
}

async function recordFailures() {
  const host = await hostOf("oven", ["--use", "redact", "--", ...RAW]);
  const data = { retryAfter: 30, tray: MARKUP };
  await noting(
    "error",
    host.call("raw", line({ error: { code: -32000, message: "The oven is too hot", data } })),
  );
  await noting("secret", host.call("raw", line({ error: { code: -32001, message: `Refused ${KEY}` } })));
  void host.line("tools/call", { name: "hang", arguments: {} }, "slow");
  await host.ask("ping");
  const params = { requestId: "slow", reason: "Timed out" };
  host.child.stdin.write(
    `${JSON.stringify({ jsonrpc: "2.0", method: "notifications/cancelled", params })}\n`,
  );
  number.cancelled = number.secret + 1;
  await eventually(async () => expect(await lines()).toHaveLength(number.cancelled));
  await noting("crash", host.call("die", {}));
  const bare = await hostOf(MARKUP, ["--use", "none", "--", ...RAW], { client: "gemini-cli-mcp-client" });
  const result = { content: [text(" ")], structuredContent: { loaves: 3 } };
  await noting("dropped", bare.call("raw", line({ result })));
}

beforeAll(async () => {
  home = await scratch(onEnd);
  recording = join(home, "calls.jsonl");
  for (const record of [recordBrowser, recordFiles, recordSlowCalls, recordFailures]) await record();
  browser = await launchChromium(home);
  onEnd(() => browser.close());
}, 180_000);
afterAll(async () => {
  for (const end of cleanUps.reverse()) await end();
});

const openAt = (name, options) =>
  openPage(browser, recording, { hash: name ? `#${number[name]}` : "", ...options });
const numbersIn = async (rows) =>
  (await rows.allInnerTexts()).map((row) => Number(/^#(\d+) ·/m.exec(row)[1]));
const widthsOf = (locator) =>
  locator.evaluateAll((all) => all.map((each) => each.getBoundingClientRect().width));
const isInSight = (locator) =>
  locator.evaluate((element) => {
    const [{ top, bottom }, pane] = [element, element.closest("#call")].map((each) =>
      each.getBoundingClientRect(),
    );
    return bottom > top && top >= pane.top && bottom <= pane.bottom;
  });

describe("search", () => {
  test.each([
    ["a result", "order 399", ["snapshot", "search"], "Order 399"],
    ["an argument", "E99999", ["click"], "e99999"],
    ["an error's message", "too hot", ["error"], "too hot"],
    ["an error's data", '"retryAfter":30', ["error"], '\\"retryAfter\\":30'],
    ["markup", MARKUP, ["error", "dropped"], MARKUP],
  ])("finds what is in %s, and marks it", async (_, query, calls, match) => {
    const { page, rows, search } = await openAt();
    await search(query);
    expect(await numbersIn(rows)).toEqual(calls.map((name) => number[name]));
    expect(await rows.first().locator("mark").first().innerText()).toBe(match);
    expect(await isInSight(page.locator("mark.current"))).toBe(true);
    expect(await page.locator("img").count()).toBe(0);
  });

  test("finds neither the page's own words nor the base64 of an image", async () => {
    const { rows, search } = await openAt();
    for (const query of [
      "The server sent",
      given.screenshot.content.at(-1).data.slice(100, 120),
      "a.*e",
      "\\\\\\(",
    ]) {
      await search(query);
      expect(await rows.count()).toBe(0);
    }
  });

  test("the find box unfolds a large result to each match", async () => {
    const { page, textIn, press } = await openAt("orders");
    expect(await textIn("#call")).not.toMatch(/quince/i);
    await press("f", ..."quince");
    const around = () => page.locator("mark.current").evaluate((mark) => mark.parentElement.textContent);
    // The server sends the file as text, and again as structured content.
    for (const [index, words] of ["Zoë Quince", "A quince glaze", "Zoë Quince", "A quince glaze"].entries()) {
      expect([await textIn("#found"), await around()]).toEqual([
        `${index + 1} of 4`,
        expect.stringContaining(words),
      ]);
      expect(await isInSight(page.locator(".sent .json mark.current"))).toBe(true);
      await press("Enter");
    }
    await press("Shift+Enter", "Escape", "N");
    expect(await textIn("#found")).toBe("3 of 4");
    await page.getByLabel("Find in this call").fill('"id":2999,');
    expect(await isInSight(page.locator(".sent .text mark.current"))).toBe(true);
    await page.getByLabel("Find in this call").fill("quinces");
    expect(await textIn("#found")).toBe("No match");
  });
});

describe("cost", () => {
  const kB = (...names) => `${(Buffer.byteLength(names.map(textOf).join("")) / 1000).toFixed(1)} kB`;

  test("each row has a size, by which the list is sorted", async () => {
    const { page, rows, textIn } = await openAt();
    expect(
      await rows
        .nth(number.snapshot - 1)
        .locator(".size")
        .innerText(),
    ).toBe(kB("snapshot"));
    await page.getByLabel("Order").selectOption("Most text sent");
    expect(await textIn("h2 .tool")).toBe("read_media_file");
    await page.getByLabel("Order").selectOption("Slowest");
    expect((await numbersIn(rows))[0]).toBe(number.taskResult);
    await page.getByLabel("Order").selectOption("Most text got");
    const sizes = (await rows.locator(".size").allInnerTexts()).map((size) =>
      /^\S+ \w+ media/.test(size) ? 0 : parseFloat(size) * (/^\S+ kB/.test(size) ? 1000 : 1),
    );
    expect(sizes).toEqual(sizes.toSorted((a, b) => b - a));
  });

  test("the summary counts by server and tool, with reads under the tool that they read", async () => {
    const { page, press, rows, textIn } = await openAt();
    await press("s");
    const row = (name) =>
      page.getByRole("row").filter({ has: page.getByRole("button", { name, exact: true }) });
    const cells = (name) =>
      row(name)
        .getByRole("cell")
        .allInnerTexts()
        .then((all) => all.map((cell) => cell.trim()));
    const { original } = JSON.parse((await lines())[number.snapshot - 1]);
    const sent = `${(Buffer.byteLength(original.content[0].text) / 1000).toFixed(1)} kB`;
    const got = kB("snapshot", "search", "page");
    expect(await cells("browser_snapshot")).toEqual(["1", "2", "0", expect.stringMatching(/s$/), sent, got]);
    expect((await cells("playwright")).slice(0, 3)).toEqual(["4", "2", "1"]);
    expect((await cells("oven")).slice(0, 3)).toEqual(["4", "0", "4"]);
    const bars = async (name) =>
      (await widthsOf(row(name).locator(".track").last().locator(".bar"))).reduce((a, b) => a + b);
    const other = parseFloat(kB("hidden", "hiddenRead"));
    expect((await bars("read_multiple_files")) / (await bars("browser_snapshot"))).toBeCloseTo(
      other / parseFloat(got),
      1,
    );
    expect([await row(MARKUP).count(), await page.locator("img").count()]).toEqual([1, 0]);

    await page.getByRole("button", { name: "Errors" }).click();
    expect(await page.getByRole("rowheader").first().innerText()).toBe("oven");
    await row("browser_snapshot").getByRole("button").click();
    expect(await numbersIn(rows)).toEqual([number.snapshot, number.search, number.page]);
    await page.getByRole("button", { name: "Only browser_snapshot" }).click();
    expect(await textIn("#count")).toBe(`${(await lines()).length} calls`);
  });
});

describe("links", () => {
  test.each([
    ["snapshot", "search", 'Read by #\\d+ read_result\\s*{"search":"Order 399"}', "Reads the result of"],
    ["hidden", "hiddenRead", 'Read by #\\d+ read_result\\s*{"search":"Bake"}', "Reads the result of"],
    ["orders", "copy", "Referred to by #\\d+ write_file", "Refers to the result of"],
    ["running", "collected", "Collected by #\\d+ read_result", "Collects the result of"],
    ["task", "taskResult", "Collected by #\\d+ simulate-research-query", "Collects the result of"],
  ])("%s and %s lead to each other", async (first, later, onward, back) => {
    const { page, textIn } = await openAt(first);
    expect(await textIn(".related")).toMatch(new RegExp(onward));
    await page.getByRole("link", { name: `#${number[later]} ` }).click();
    await page
      .locator(".related", { hasText: `${back} #${number[first]} ` })
      .getByRole("link")
      .click();
    await page.locator(".related", { hasText: new RegExp(onward) }).waitFor();
  });

  test("a row names the real tool, and a read's row has its query and what it reads", async () => {
    const { rows, textIn } = await openAt("hiddenRead");
    expect(
      await rows
        .filter({ hasText: `#${number.hidden} ·` })
        .locator(".tool")
        .innerText(),
    ).toBe("read_multiple_files");
    expect(await rows.filter({ hasText: `#${number.hiddenRead} ·` }).innerText()).toMatch(
      `read_result\nof #${number.hidden} read_multiple_files\n{"search":"Bake"}`,
    );
    expect(await textIn(".facts")).toContain("Called through\ncall_tool");
  });
});

describe("errors", () => {
  test.each([
    ["error", /An error, in place of a result.*-32000.*too hot.*retryAfter: 30/s, /too hot.*retryAfter: 30/s],
    ["crash", /No answer: the server stopped.*SIGKILL/s, /SIGKILL/],
    ["cancelled", /No answer: the host gave up/, /had cancelled the call.*Timed out/s],
    ["search", /the server was not called/, /Order 399/],
  ])("of the call %s, each side is told as it was", async (name, sent, got) => {
    const { textIn } = await openAt(name);
    expect([await textIn(".sent"), await textIn(".got")]).toEqual([
      expect.stringMatching(sent),
      expect.stringMatching(got),
    ]);
  });

  test("a cancelled call is among the errors, and one that is still running is not", async () => {
    const { press, rows } = await openAt();
    await press("e");
    expect(await numbersIn(rows)).toEqual(
      ["click", "error", "secret", "cancelled", "crash"].map((name) => number[name]),
    );
  });

  test("a call is empty if the model got nothing", async () => {
    const { textIn } = await openAt("dropped");
    expect([await textIn("h2 .badge"), await textIn(".sent")]).toEqual([
      "ok, empty",
      expect.stringContaining("loaves: 3"),
    ]);
  });

  test("a redacted message is a change", async () => {
    const { textIn } = await openAt("secret");
    expect(await textIn(".stages")).toMatch(/redact\s+changed \/error\/message\s+the error holds a secret/);
    expect(await textIn("h2 .changed")).toBe("changed");
    expect(await readFile(`${recording}.html`, "utf8")).not.toContain(KEY);
  });
});

describe("handling", () => {
  test("Back returns to the previous call, also from a search and from the summary", async () => {
    const { page, pick, press, textIn } = await openAt();
    await pick(2);
    await press("j", "s", "/", ..."too hot", "Enter");
    await page.locator("#call", { hasText: "-32000" }).waitFor();
    for (const title of ["Summary", "read_result", "browser_snapshot", "browser_navigate"]) {
      await page.goBack();
      await eventually(async () => expect(await textIn("h2:visible")).toContain(title));
    }
  });

  test("a link to a call that a filter hides opens that call", async () => {
    const { page, press, rows, textIn } = await openAt();
    await press("e");
    await page.evaluate((hash) => location.assign(hash), `#${number.snapshot}`);
    await page.getByText("The filters keep this call out of the list.").waitFor();
    expect([await textIn("h2 .tool"), await rows.count()]).toEqual(["browser_snapshot", 5]);
    await page.evaluate(() => location.assign("#999"));
    await page.getByText("This recording has no call #999.").waitFor();
  });

  test("after j, Page Down scrolls the call, and m goes to what the model got", async () => {
    const { page, press, textIn } = await openAt("screenshot", NARROW);
    await press("j", "PageDown");
    await eventually(async () =>
      expect(await page.locator("#call").evaluate((pane) => pane.scrollTop)).toBeGreaterThan(200),
    );
    expect(await textIn("h2 .tool")).toBe("browser_snapshot");
    await press("j", "m");
    await eventually(async () => expect(await isInSight(page.locator(".got h3"))).toBe(true));
    expect(await textIn(":focus")).toMatch(/^The model got/);
  });

  test("an image opens at full size, and has its size in its own bytes", async () => {
    const { page, press, textIn } = await openAt("shrunk");
    expect(await textIn(".sent")).toContain(`image/jpeg, ${(picture.length / 1e6).toFixed(1)} MB`);
    expect(await textIn(".stages")).toContain("image shrunk: ");
    await page.locator(".got img").click();
    const full = page.getByRole("dialog").getByRole("img");
    expect((await full.boundingBox()).width).toBe(await full.evaluate((image) => image.naturalWidth));
    expect((await full.boundingBox()).width).toBeGreaterThan(1400);
    await press("Escape", "j");
    expect(await textIn(".stages")).toContain("image withheld: ");
  });

  test("an image that the recorder has shortened is told as that", async () => {
    const file = join(home, "small.jsonl");
    const host = await recordingHost(file, ["--max-file-bytes", "100000", "--", ...RAW]);
    await host.call("image", { bytes: 300_000 });
    const { textIn } = await openPage(browser, file);
    for (const side of [".sent", ".got"])
      expect(await textIn(side)).toMatch(
        /^The [\w ,]+\s+image, image\/png, 300\.\d kB, too large to be recorded/,
      );
    expect(await textIn("main")).not.toContain("base64");
  });

  test("at 375 px, a table has no narrow column, and nothing is wider than the window", async () => {
    const { page, press } = await openAt("snapshot", NARROW);
    const widths = (selector) => widthsOf(page.locator(selector));
    const overflow = () =>
      page
        .locator("html, #call")
        .evaluateAll((all) => all.map((each) => each.scrollWidth - each.clientWidth));
    expect(Math.min(...(await widths(".stages td")))).toSatisfy((width) => width > 300 && width < 375);
    expect(await overflow()).toEqual([0, 0]);
    await press("s");
    expect(Math.min(...(await widths(".cost td")))).toSatisfy((width) => width > 70 && width < 375);
    expect(await overflow()).toEqual([0, 0]);
  });
});

test.each([
  ["light", 0.8, 1, { colorScheme: "light" }],
  ["dark", 0, 0.05, { colorScheme: "dark" }],
  ["narrow", 0.8, 1, NARROW],
])("in %s, all text has the contrast that WCAG asks for", async (look, darkest, lightest, options) => {
  const { page, pick, press, search } = await openAt("snapshot", options);
  const views = {
    summary: () => press("s"),
    call: async () => {
      await page.getByRole("button", { name: "playwright" }).click();
      await pick(number.snapshot - 1);
    },
    all: () => page.getByRole("button", { name: "Only playwright" }).click(),
    search: () => search("quince"),
    error: () => search("too hot"),
  };
  for (const [view, show] of Object.entries(views)) {
    await show();
    if (process.env.SCREENSHOTS)
      await page.screenshot({ path: join(process.env.SCREENSHOTS, `${view}-${look}.png`) });
    const { ground, ratios } = await page.evaluate(contrasts);
    expect(ground).toSatisfy((value) => value >= darkest && value <= lightest + 1e-9);
    expect(Math.min(...ratios)).toBeGreaterThanOrEqual(4.5);
  }
});

/**
 * Runs in the page. Returns the luminance of the page's background, and the contrast of each element that has
 * text.
 */
function contrasts() {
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
  const ratios = [...document.querySelectorAll("header *, nav *, main *")]
    .filter((element) => element.textContent)
    .map((element) => {
      const pair = [luminance(getComputedStyle(element).color), groundOf(element)];
      return (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05);
    });
  return { ground: groundOf(document.body), ratios };
}

test("in Firefox, a user searches, follows a link, goes back and reads the summary", async () => {
  const firefox = await launchFirefox(home);
  onTestFinished(() => firefox.close());
  await toolpipe(["view", recording]);
  const [page, errors] = [await firefox.newPage(), []];
  page.on("pageerror", (error) => errors.push(error));
  await page.setViewport({ width: 1400, height: 820 });
  await page.goto(pathToFileURL(`${recording}.html`).href);
  const shows = (selector, words) =>
    eventually(async () =>
      expect(await page.$eval(selector, (element) => element.textContent)).toContain(words),
    );
  await page.keyboard.type("/order 399");
  await shows("#count", "2 of ");
  await shows(".sent mark.current", "Order 399");
  await page.click(".related a");
  await shows("#title", "read_result");
  await page.evaluate(() => history.back());
  await shows("#title", "browser_snapshot");
  await page.click("#to-summary");
  await shows(".cost", "browser_snapshot");
  expect(await page.$eval(".cost .bar", (bar) => bar.getBoundingClientRect().width)).toBeGreaterThan(100);
  expect(errors).toEqual([]);
});
