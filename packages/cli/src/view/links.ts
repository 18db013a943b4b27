// Links each recorded call to the earlier calls whose results it reads, collects or refers to, for `toolpipe
// view`. The ids of stored results are taken from the notes in the results' text, since some hosts are given
// no `_meta`.

import { READ_RESULT, RUNNING_PREFIX, STORE_LINKS, storeIdOf } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import { referencesIn } from "@toolpipe/references/guard";
import type { RecordedCall } from "../record/format.js";
import type { CallLink } from "./page/data.js";
import { realCallOf } from "./real-call.js";
import type { CallSides } from "./sides.js";

/**
 * Matches a call that a note names, as in `read_result {"id":"…`. In a gateway's envelope, its quotes are
 * escaped.
 */
const NAMED_CALL = / \{(?<=(?<tool>[\w.-]{1,128}) \{)\\{0,15}"id\\{0,15}":\\{0,15}"(?<id>[^"\\]{1,500})/g;

export interface CallRelations {
  links: CallLink[];
  /** Whether the call's result is only a note that the tool is still running. */
  isRunning: boolean;
}

export class CallLinker {
  /** For each id, the index of the call whose result first had it, and the tool that its note names. */
  readonly #ids = new Map<string, { call: number; tool?: string }>();
  /** The index of the call that started each task. */
  readonly #tasks = new Map<string, number>();

  /** Returns a call's links to earlier calls. Calls have to be added in the order of the recording. */
  add(index: number, call: RecordedCall, { given }: CallSides): CallRelations {
    const { name, args } = realCallOf(call);
    // `id`, `diff` and `also` are the arguments of `read_result` that name stored results.
    const asked = (isRecord(args) ? [args.id, args.diff, args.also].flat() : [])
      .filter((id) => typeof id === "string")
      .map(storeIdOf)
      // A server's text may look like a note that names one of its own tools. So a tool that is not called
      // `read_result` counts only if a note named it and its call got no result from the server.
      .filter(
        (id) => name.endsWith(READ_RESULT) || (this.#ids.get(id)?.tool === name && !call.sizes.original),
      );
    const referenced = referencesIn(args).flatMap(({ reference }) =>
      "id" in reference ? storeIdOf(reference.id) : [],
    );
    const linkTo = (id: string, kind: CallLink["kind"]): CallLink[] => {
      const origin = this.#ids.get(id);
      return origin ? [{ call: origin.call, kind }] : [];
    };
    const links = [
      ...this.#linkToTask(index, call),
      // An id with this prefix belongs to a slow call whose result was still to come.
      ...asked.flatMap((id) => linkTo(id, id.startsWith(RUNNING_PREFIX) ? "collects" : "reads")),
      ...referenced.flatMap((id) => linkTo(id, "refers")),
    ];

    // Remember the ids that this result introduces, for later calls to link to.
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

  /**
   * Links a task's result to the call that started it. Both are recorded with the same time and request id.
   */
  #linkToTask(index: number, { time, requestId, tool, outcome }: RecordedCall): CallLink[] {
    const key = `${time} ${requestId} ${tool}`;
    const start = this.#tasks.get(key);
    if (outcome === "pending") this.#tasks.set(key, index);
    return start === undefined ? [] : [{ call: start, kind: "collects" }];
  }
}
