// `toolpipe view`. This folder turns a recording (the file of `--record`) into one self-contained HTML page,
// which shows for each call what the server sent and what the model got. Results are untrusted, so they are
// embedded only as data, which the script in page/ displays as text and media.

import { existsSync, statSync } from "node:fs";
import { basename } from "node:path";
import { pathToFileURL } from "node:url";
import { counted } from "@toolpipe/core/internal";
import { logToStderr } from "@toolpipe/proxy/kit";
import type { Flags } from "../arguments.js";
import { fileStartsWith, PRIVATE_MODE, writeAtomically } from "../files.js";
import { pathFrom } from "../paths.js";
import { LINE_START } from "../record/format.js";
import { filesOf, linesIn } from "../record/read.js";
import { UsageError } from "../usage-error.js";
import { detailsOf } from "./details.js";
import { dataBlock, PAGE_START, pageFrame } from "./html.js";
import { CallLinker } from "./links.js";
import type { CallSummary, RecordingOverview } from "./page/data.js";
import { sidesOf } from "./sides.js";
import { summaryOf } from "./summary.js";

/** Writes the page. Like the recording, it may hold secrets, so only the user can read it. */
export async function view({ positionals: [given, ...more], out }: Flags): Promise<number> {
  if (more.length > 0) throw new UsageError("view takes one recording: toolpipe view FILE");
  const file =
    given === undefined
      ? await (await import("./named-recording.js")).recordingOfSettings()
      : pathFrom(process.cwd(), given);
  const page = pathFrom(process.cwd(), out ?? `${file}.html`);
  const files = filesOf(file);
  if (existsSync(page) && !(statSync(page).isFile() && fileStartsWith(page, PAGE_START)))
    throw new UsageError(
      `${page} is not a page of toolpipe's, and is not overwritten; name another with --out`,
    );

  const [calls, links]: [CallSummary[], CallLinker] = [[], new CallLinker()];
  const [blocks, damaged, notes]: [string[], string[], string[]] = [[], [], []];
  for (const each of files) {
    for (const { place, call } of linesIn(each)) {
      try {
        if (!call) throw new TypeError("no call");
        const sides = sidesOf(call);
        const block = dataBlock(`call-${calls.length}`, detailsOf(call, sides));
        calls.push(summaryOf(call, sides, links.add(calls.length, call, sides)));
        blocks.push(block);
      } catch {
        // A line may be valid JSON and still lack a field that is needed above.
        damaged.push(place);
      }
    }
  }
  if (damaged.length > 0 && calls.length === 0 && !fileStartsWith(file, LINE_START))
    throw new UsageError(`${file} is not a recording; toolpipe proxy --record FILE makes one`);
  if (damaged.length > 0) notes.push(noteOnDamage(damaged));
  if (files.length > 1)
    notes.push(
      `This starts with ${basename(files[0] ?? "")}. Any earlier calls were deleted to make room for newer ones.`,
    );

  const overview: RecordingOverview = { name: basename(file), notes, calls };
  const { start, end } = pageFrame();
  await writeAtomically(page, [start, ...blocks, dataBlock("overview", overview), end], PRIVATE_MODE).catch(
    (cause: unknown) => {
      throw new UsageError(`${page} can't be written`, { cause });
    },
  );
  for (const note of notes) logToStderr(note);
  console.log(`${counted(calls.length, "call")}. Open ${pathToFileURL(page).href}`);
  return 0;
}

function noteOnDamage(places: string[]): string {
  const named = places.slice(0, 5).map((place) => basename(place));
  const count =
    places.length === 1
      ? "1 line is cut off or damaged, and is"
      : `${places.length} lines are cut off or damaged, and are`;
  return `${count} left out: ${named.join(", ")}${places.length > named.length ? " and more" : ""}`;
}
