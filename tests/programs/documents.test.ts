// Tests what real hosts give their models for documents and pictures, both alone and behind the proxy.
import { TOOLPIPE } from "@toolpipe/fixtures/cli";
import { script } from "@toolpipe/fixtures/connect";
import { saved } from "@toolpipe/fixtures/documents";
import { EVERYDAY } from "@toolpipe/fixtures/everyday/setups";
import { open } from "@toolpipe/fixtures/pictures";
import { amongTried, drive, REAL_HOSTS } from "@toolpipe/fixtures/real-hosts/drive";
import { test } from "vitest";

const SERVER = [script("documents-server.js")];
const PROXIED = [TOOLPIPE, "proxy", "--", process.execPath, ...SERVER];

test.for(amongTried("codex-cli"))(
  "%s gives its model a slide's text, and a scanned page as a picture",
  async (_, { expect }) => {
    const setup = EVERYDAY["codex-cli-direct"];
    function* call(name, args = {}) {
      yield { own: setup.search(name) };
      return yield { name, arguments: args };
    }
    function* model() {
      const talk = (yield* call("talk")).text;
      const named = /read_result (\{.*?\})/.exec((yield* call("scan")).text)?.[1];
      const page = named && (yield* call("read_result", { ...JSON.parse(named), page: 2 }));
      return { readsSlide: talk.includes("## The new oven"), pictures: page?.media ?? [] };
    }
    const seen = (args) => drive(setup, { command: process.execPath, args }, model());
    expect(await seen(SERVER)).toEqual({ readsSlide: false, pictures: [] });

    const { readsSlide, pictures } = await seen(PROXIED);
    expect([readsSlide, pictures.length]).toEqual([true, 1]);
    const { channels } = await open(pictures[0]).stats();
    expect(channels.slice(0, 3).map(({ mean }) => Math.round(mean / 255))).toEqual([0, 0, 1]);
  },
);

test.concurrent.for(REAL_HOSTS)(
  "%s: a file's base64 can still be passed on, and a photo with a video after it still arrives",
  async (host, { expect }) => {
    const base64 = saved("statement.reportlab.pdf").toString("base64");
    function* model() {
      let { text } = yield { name: "download", arguments: {} };
      const named = /as the tool sent it, call \S*read_result (\{.*?\})/.exec(text)?.[1];
      if (named)
        ({ text } = yield { name: "read_result", arguments: JSON.parse(named.replaceAll("\\", "")) });
      const { media } = yield { name: "photo", arguments: {} };
      return { base64: text.includes(base64), photo: media.length > 0 };
    }
    const seen = (args) => drive(host, { command: process.execPath, args }, model());
    const [alone, proxied] = [await seen(SERVER), await seen(PROXIED)];
    // Without the proxy, Cline CLI doesn't give its model the whole base64 text.
    expect(alone.base64).toBe(host !== "cline-cli");
    expect(proxied).toEqual(alone);
  },
);
