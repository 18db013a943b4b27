import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Gives the tests, and all that they start, a home of their own. The proxy saves results in its user's. */
export default function setup() {
  const home = mkdtempSync(join(tmpdir(), "toolpipe-home-"));
  Object.assign(process.env, { HOME: home, USERPROFILE: home });
  return () => rmSync(home, { recursive: true, force: true, maxRetries: 3 });
}
