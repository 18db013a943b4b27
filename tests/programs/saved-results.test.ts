// Tests that a model can read the rest of a cut result as a resource, when its user has allowed only one tool
// and not `read_result`.
import { TOOLPIPE } from "@toolpipe/fixtures/cli";
import { script } from "@toolpipe/fixtures/connect";
import { logOf } from "@toolpipe/fixtures/everyday/tools";
import { amongTried, drive } from "@toolpipe/fixtures/real-hosts/drive";
import { SETUPS } from "@toolpipe/fixtures/real-hosts/setups";
import { test } from "vitest";

const SERVER = {
  command: process.execPath,
  args: [TOOLPIPE, "proxy", "--", process.execPath, script("everyday/server.js")],
  allowed: ["log"],
};
const LOG = logOf(5000);

const inJson = (shown) => JSON.parse(shown).contents.map(({ text }) => text);
const openCode = {
  tool: "read_mcp_resource",
  textsIn: (shown) => shown.split(/(?:^|\n\n)Resource: .*\nMIME: .*\n/).slice(1),
  resumed: (args) => [...args, "--continue"],
};
/**
 * For each host: its `tool` for reading resources, a function that extracts the texts from that tool's
 * output, and a function that changes the host's arguments so that it resumes the last conversation.
 */
const HOSTS = {
  "claude-code": { tool: "ReadMcpResourceTool", textsIn: inJson, resumed: (args) => ["--continue", ...args] },
  "codex-cli": {
    tool: "read_mcp_resource",
    textsIn: inJson,
    resumed: (args) => [...args.slice(0, -1), "resume", "--last", "Go"],
  },
  opencode: openCode,
  kilo: openCode,
};

test.concurrent.for(amongTried(...Object.keys(HOSTS)))(
  "%s: the model reaches line 3,000 with one tool allowed, and again after a restart",
  async (host, { expect }) => {
    const { tool, textsIn, resumed } = HOSTS[host];
    function* read(uri) {
      const shown = yield { own: { name: tool, arguments: { server: "shop", uri } } };
      return { ...shown, texts: textsIn(shown.text) };
    }

    let note;
    let address;
    const reach = () => read(address.replace("1-200", "3000"));
    function* today() {
      note = (yield { name: "log", arguments: { count: 5000 } }).text;
      const refused = yield {
        name: "read_result",
        arguments: JSON.parse(/read_result (\{.*?\})/.exec(note)[1]),
      };
      expect(refused?.text ?? "").not.toContain("GET /shelf");
      [address] = /toolpipe:\S+/.exec(note);
      expect((yield* reach()).texts[0]).toBe(LOG.split("\n")[2999]);
      expect((yield* read(address.replace("lines=1-200", "jq=length + 1"))).texts).toEqual(["5001"]);
      expect((yield* read(address.replace("1-200", "9000"))).texts[0]).toContain("has 5000 lines");

      // Read all the pages, to check that the host truncates none of them.
      let whole = "";
      for (let uri = address.replace("lines=1-200", "offset=0"); uri; ) {
        const { texts } = yield* read(uri);
        whole += texts[0];
        uri = /Go on with (\S+)\]/.exec(texts[1])?.[1];
      }
      expect(whole).toBe(LOG);
    }
    function* tomorrow() {
      const { texts, request } = yield* reach();
      expect(texts[0]).toBe(LOG.split("\n")[2999]);
      expect(JSON.stringify(request)).toContain(address);
    }

    await drive(SETUPS[host], SERVER, today(), async (_home, _files, run) => {
      await run();
      await run({ model: tomorrow(), changeArgs: resumed });
    });
  },
);
