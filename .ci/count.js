// Prints the totals of the Vitest JSON reports named in its arguments, and lists the failures. It runs last,
// since a CI service may keep only the end of a log.
import { readFileSync } from "node:fs";
import { relative } from "node:path";

const LINES_OF_A_MESSAGE = 6;

/**
 * Returns a test file's failures. A file that failed with no failing test, as on an import error, counts as
 * one.
 */
function failuresOf({ name, status, message, assertionResults }) {
  const file = relative(".", name);
  const tests = assertionResults
    .filter((test) => test.status === "failed")
    .map((test) => ({ name: `${file} > ${test.fullName}`, message: test.failureMessages[0] }));
  return status === "failed" && tests.length === 0 ? [{ name: file, message }] : tests;
}

const failures = [];
let [passed, skipped] = [0, 0];
for (const path of process.argv.slice(2)) {
  const report = JSON.parse(readFileSync(path, "utf8") || "null");
  if (!report) {
    failures.push({ name: "a whole suite", message: "The suite died and wrote no report." });
    continue;
  }
  failures.push(...report.testResults.flatMap(failuresOf));
  passed += report.numPassedTests;
  skipped += report.numPendingTests;
}
for (const { name, message = "" } of failures) {
  console.log(`FAILED ${name}`);
  for (const line of message.split("\n", LINES_OF_A_MESSAGE)) console.log(`  ${line.slice(0, 300)}`);
}
console.log(`${passed} passed, ${failures.length} failed${skipped > 0 ? `, ${skipped} skipped` : ""}`);
