// Codex CLI takes no embedded file. Behind the proxy its model reads a slide, and sees a scanned page.
import { TOOLPIPE } from "@toolpipe/fixtures/cli";
import { script } from "@toolpipe/fixtures/connect";
import { EVERYDAY } from "@toolpipe/fixtures/everyday/setups";
import { open } from "@toolpipe/fixtures/pictures";
import { amongTried, drive } from "@toolpipe/fixtures/real-hosts/drive";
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
