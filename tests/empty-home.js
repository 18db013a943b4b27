// Vitest's global setup. The proxy saves results in the user's home folder, so the tests, and every process
// that they start, get a temporary one.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Points HOME at a new folder, and returns the teardown that deletes it. */
export default function setup() {
  const home = mkdtempSync(join(tmpdir(), "toolpipe-home-"));
  Object.assign(process.env, { HOME: home, USERPROFILE: home });
  return () => rmSync(home, { recursive: true, force: true, maxRetries: 3 });
}
