// Adds up Vitest's JSON reports. A file that failed before any of its tests did counts as one failure.
import { readFileSync } from "node:fs";

let [passed, failed, skipped] = [0, 0, 0];
for (const path of process.argv.slice(2)) {
  // A suite that died wrote no report.
  const report = JSON.parse(readFileSync(path, "utf8") || "null");
  if (!report) {
    failed++;
    continue;
  }
  const broken = report.testResults.filter(
    ({ status, assertionResults }) =>
      status === "failed" && assertionResults.every((test) => test.status !== "failed"),
  );
  passed += report.numPassedTests;
  failed += report.numFailedTests + broken.length;
  skipped += report.numPendingTests;
}
console.log(`${passed} passed, ${failed} failed${skipped > 0 ? `, ${skipped} skipped` : ""}`);
