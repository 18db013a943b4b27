// Which calls go back to an earlier one. The ids are taken from the notes that a model reads, since some hosts are
// given no `_meta`.

import { READ_RESULT, RUNNING_PREFIX, STORE_LINKS, storeIdOf } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import { referencesIn } from "@toolpipe/references/guard";
import type { RecordedCall } from "../record/format.js";
import type { Link } from "./page/data.js";
import { realCallOf } from "./real-call.js";
import type { Sides } from "./sides.js";

/** A call that a note names, as in `read_result {"id":"…`. An envelope escapes its quotes. */
const NAMED_CALL = / \{(?<=(?<tool>[\w.-]{1,128}) \{)\\{0,15}"id\\{0,15}":\\{0,15}"(?<id>[^"\\]{1,500})/g;

export interface Ties {
  links: Link[];
  /** Whether the answer is a note that the tool is still running. */
  isRunning: boolean;
}

export class Links {
  /** For each id, the call that gave it first, and the tool that its note names. */
  readonly #ids = new Map<string, { call: number; tool?: string }>();
  readonly #tasks = new Map<string, number>();

  /** Takes the calls in the order of the recording, and gives each one's links to those before it. */
  add(index: number, call: RecordedCall, { given }: Sides): Ties {
    const { name, args } = realCallOf(call);
    const asked = (isRecord(args) ? [args.id, args.diff, args.also].flat() : [])
      .filter((id) => typeof id === "string")
      .map(storeIdOf)
      // A server's own text may name a call of one of its tools in the same way.
      .filter(
        (id) => name.endsWith(READ_RESULT) || (this.#ids.get(id)?.tool === name && !call.sizes.original),
      );
    const referenced = referencesIn(args).flatMap(({ reference }) =>
      "id" in reference ? storeIdOf(reference.id) : [],
    );
    const linkTo = (id: string, kind: Link["kind"]): Link[] => {
      const origin = this.#ids.get(id);
      return origin ? [{ call: origin.call, kind }] : [];
    };
    const links = [
      ...this.#linkToTask(index, call),
      ...asked.flatMap((id) => linkTo(id, id.startsWith(RUNNING_PREFIX) ? "collects" : "reads")),
      ...referenced.flatMap((id) => linkTo(id, "refers")),
    ];

    let isRunning = false;
    for (const { kind, body = "" } of given.parts) {
      if (kind !== "text" && kind !== "json") continue;
      for (const { groups: { id: noted = "", tool } = {} } of [
        ...body.matchAll(NAMED_CALL),
        ...body.matchAll(STORE_LINKS),
      ]) {
        const id = storeIdOf(noted);
        isRunning ||=
          call.outcome === "error" && id.startsWith(RUNNING_PREFIX) && !!tool?.endsWith(READ_RESULT);
        if (!this.#ids.has(id) && !asked.includes(id) && !referenced.includes(id))
          this.#ids.set(id, { call: index, tool });
      }
    }
    return { links: [...new Map(links.map((link) => [link.call, link])).values()], isRunning };
  }

  /** A task's result is recorded with the time and the id of the call that started it. */
  #linkToTask(index: number, { time, requestId, tool, outcome }: RecordedCall): Link[] {
    const key = `${time} ${requestId} ${tool}`;
    const start = this.#tasks.get(key);
    if (outcome === "pending") this.#tasks.set(key, index);
    return start === undefined ? [] : [{ call: start, kind: "collects" }];
  }
}
