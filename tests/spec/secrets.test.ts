import { existsSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { ROOT, through } from "@toolpipe/fixtures/helpers";
import { text } from "@toolpipe/fixtures/results";
import { redact } from "@toolpipe/redact";
import { expect, test } from "vitest";

// Recorded results of real services, full of hashes, ids and URLs. They are not part of this repository.
const FOLDER = resolve(ROOT, process.env.RECORDED_RESULTS ?? "../shared/real");
const FILES = [
  "github-repos.json",
  "github-tree.json",
  "jira-projects.json",
  "pod.log",
  "tool-listings.json",
];

test.runIf(existsSync(FOLDER)).each(FILES)(
  "the built-in rules of redact change nothing in %s",
  async (name) => {
    const recorded = readFileSync(resolve(FOLDER, name), "utf8");
    const structuredContent = name.endsWith(".json") ? JSON.parse(recorded) : recorded.split("\n");
    const result = { content: [text(recorded)], structuredContent };
    expect((await through(redact(), result)) === result).toBe(true);
  },
);
