// The HTML of the page of `toolpipe view`: its fixed start and end, and the blocks of JSON data between them.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const asset = (name: string): string => readFileSync(new URL(`../../page/${name}`, import.meta.url), "utf8");
/**
 * A browser normalises line ends to line feeds before it checks a hash, so the hashed text must do the same.
 */
const withLineFeeds = (text: string): string => text.replaceAll("\r\n", "\n");
const hashOf = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

const STYLES = ["base", "list", "call", "summary", "narrow"];

/** How every page starts. `view` overwrites only a file that starts like this. */
export const PAGE_START = "<!doctype html><!-- Made by toolpipe view -->";

/**
 * Returns the HTML before and after the data. Its Content Security Policy lets the page run only its own
 * script, and fetch nothing.
 */
export function pageFrame(): { start: string; end: string } {
  const style = withLineFeeds(STYLES.map((name) => asset(`${name}.css`)).join(""));
  const script = withLineFeeds(readFileSync(createRequire(import.meta.url).resolve("#page"), "utf8"));
  const policy = `default-src 'none'; img-src data:; media-src data:; style-src ${hashOf(style)}; script-src ${hashOf(script)}; base-uri 'none'; form-action 'none'`;
  const start = `${PAGE_START}
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>toolpipe</title>
<style>${style}</style>
${asset("body.html")}`;
  return { start, end: `<script type="module">${script}</script>\n</html>\n` };
}

/** Embeds data as JSON. Every `<` is escaped, so that nothing in the data can close the script element. */
export function dataBlock(id: string, data: unknown): string {
  return `<script type="application/json" id="${id}">${JSON.stringify(data).replaceAll("<", "\\u003c")}</script>\n`;
}
