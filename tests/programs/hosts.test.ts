import { pipeline } from "@toolpipe/core";
import { metaTools } from "@toolpipe/envelope";
import { TOOLPIPE } from "@toolpipe/fixtures/cli";
import { httpHandler, listen, script } from "@toolpipe/fixtures/connect";
import { count } from "@toolpipe/fixtures/helpers";
import { HOST_RESULTS, hostTools, LONG, PICTURE } from "@toolpipe/fixtures/host-results";
import { drive, REAL_HOSTS } from "@toolpipe/fixtures/real-hosts";
import { PDF, WAV } from "@toolpipe/fixtures/results";
import { makeServer } from "@toolpipe/fixtures/servers";
import { forHost, hostProfiles, lossesOn } from "@toolpipe/hosts";
import { describe, expect, onTestFinished, test } from "vitest";

const SERVER = [script("host-server.js")];
const PROXIED = [TOOLPIPE, "proxy", "--", process.execPath, ...SERVER];

/** What is wrong with what the model was shown of a result. */
function faultsIn({ text, media }, result) {
  const sent = JSON.stringify(result);
  const markers = sent.match(/\w+-marker|4815162342/g) ?? [];
  return [
    ...[...new Set(markers)]
      .filter((marker) => count(text, marker) !== 1)
      .map((marker) => `${marker} ${count(text, marker)} times`),
    ...(sent.includes(PICTURE) && count(media.join(), PICTURE) !== 1 ? ["no image"] : []),
    ...([PICTURE, PDF, WAV].some((data) => text.includes(data.slice(0, 40))) ? ["base64"] : []),
    ...(text.includes("meta-secret") ? ["_meta"] : []),
  ];
}

/** Calls every tool, and reads on for as long as it is told to. */
function* model() {
  const faults = {};
  for (const [name, result] of Object.entries(HOST_RESULTS)) {
    const found = name === "long" ? yield* readLong() : faultsIn(yield { name }, result);
    if (found.length > 0) faults[name] = found;
  }
  return faults;
}

function* readLong() {
  let read = "";
  for (let call = { name: "long" }; call; ) {
    const { text } = yield call;
    read += text;
    const [, next] = /Go on with read_result (\{.*?\})/.exec(text) ?? [];
    call = next && { name: "read_result", arguments: JSON.parse(next) };
  }
  const lines = (text) => text.match(/Line \d+.*/g).join();
  return lines(read) === lines(LONG) ? [] : ["cut"];
}

const WITHOUT = {
  "codex-cli": {
    text_and_data: ["text-marker 0 times"],
    image_and_data: ["no image"],
    error_and_data: ["text-marker 0 times"],
    embedded_image: ["no image", "base64"],
    embedded_pdf: ["base64"],
    link: ["_meta"],
    long: ["cut"],
  },
  "gemini-cli": {
    text_and_data: ["data-marker 0 times"],
    image_and_data: ["data-marker 0 times"],
    data_alone: ["data-marker 0 times"],
    embedded_text: ["uri-marker 0 times"],
    json_array: ["text-marker 0 times"],
    json_number: ["4815162342 0 times"],
    error_with_image: ["no image", "base64"],
    long: ["cut"],
  },
};

/** Gemini CLI has only text for an error, so there the image becomes a placeholder and a link. */
const WITH = { "codex-cli": {}, "gemini-cli": { error_with_image: ["no image"] } };

describe.each(REAL_HOSTS)("%s", (host) => {
  const faults = (args) => drive(host, { command: process.execPath, args }, model());

  test("alone, loses what its profile says", async () => {
    expect(await faults(SERVER)).toEqual(WITHOUT[host]);
    for (const name of Object.keys(WITHOUT[host]))
      expect(lossesOn(hostProfiles[host], HOST_RESULTS[name])).not.toEqual([]);
  });

  test("behind the proxy, shows the model each thing once", async () => {
    expect(await faults(PROXIED)).toEqual(WITH[host]);
  });
});

test("one gateway gets an envelope with an image to both hosts at once", async () => {
  const pipe = pipeline([forHost(), metaTools()]);
  const factory = () => pipe.attach(makeServer({ sdk: "v2", api: "Server" }, hostTools));
  const { url, close } = await listen(httpHandler({ sdk: "v2", transport: "http" }, factory));
  onTestFinished(close);
  function* throughGateway() {
    return faultsIn(
      yield { name: "call_tool", arguments: { name: "image_and_data" } },
      HOST_RESULTS.image_and_data,
    );
  }
  expect(await Promise.all(REAL_HOSTS.map((host) => drive(host, { url }, throughGateway())))).toEqual([
    [],
    [],
  ]);
});
