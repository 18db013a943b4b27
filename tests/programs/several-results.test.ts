// Tests that real hosts pass on the `read_result` arguments `also`, `diff` and `map`, whose values are a
// list, an id and a boolean.
import { TOOLPIPE } from "@toolpipe/fixtures/cli";
import { script } from "@toolpipe/fixtures/connect";
import { drive, REAL_HOSTS } from "@toolpipe/fixtures/real-hosts/drive";
import { test } from "vitest";

/** Continue CLI is left out, since the proxy cuts no results for it. */
const READING_HOSTS = REAL_HOSTS.filter((host) => host !== "continue-cli");

test.concurrent.for(READING_HOSTS)(
  "%s adds up two pages, and finds what differs",
  async (host, { expect }) => {
    function* model() {
      const get = (page) => ({ name: "orders", arguments: { page } });
      const notes = [(yield get(1)).text, (yield get(2)).text];
      const [first, id] = notes.map(
        (note) => /"id\\*":\\*"([\w-]+)/.exec(note.slice(note.indexOf("[Cut ")))[1],
      );
      const answers = [notes[1]];
      for (const query of [
        { also: [first], jq: "[$results[].items[].total] | add" },
        { diff: first },
        { map: true },
      ])
        answers.push((yield { name: "read_result", arguments: { id, ...query } }).text);
      return answers;
    }
    const args = [TOOLPIPE, "proxy", "--", process.execPath, script("pages-server.js")];
    expect(await drive(host, { command: process.execPath, args }, model())).toEqual(
      [/Same shape.*page-3/s, /\b801\b/, /total\\*":2/, /Map of the whole result/].map((told) =>
        expect.stringMatching(told),
      ),
    );
  },
);
