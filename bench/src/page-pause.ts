// Types a search into the page at the address that is its argument, and prints the page's longest pause in milliseconds.
import { createRequire } from "node:module";
import { join } from "node:path";

const { chromium } = createRequire(join(process.env.PROGRAMS ?? "", "package.json"))("playwright-core");
const browser = await chromium.launch({ executablePath: "/usr/bin/chromium", chromiumSandbox: false });
const page = await browser.newPage();
await page.goto(process.argv[2]);
await page.evaluate(`{
  let last = performance.now();
  window.longest = 0;
  setInterval(() => {
    longest = Math.max(longest, performance.now() - last);
    last = performance.now();
  });
}`);
await page.keyboard.type("/echo of a word", { delay: 120 });
await page.locator("#count", { hasText: "call" }).waitFor();
console.log(await page.evaluate("longest"));
await browser.close();
