import { existsSync } from "node:fs";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { eventually, HELLO, rawHost, serverEntry, TOOLPIPE } from "@toolpipe/fixtures/cli";
import { officialServer, script } from "@toolpipe/fixtures/connect";
import { scratch } from "@toolpipe/fixtures/helpers";
import { idIn } from "@toolpipe/fixtures/referring";
import { ORDERS, sha256 } from "@toolpipe/fixtures/transfer";
import { expect, onTestFinished, test } from "vitest";

/** A home, and proxies in it that a host has started. */
async function inHome() {
  const home = await scratch(onTestFinished);
  const journal = join(home, "journal");
  const server = [process.execPath, script("transfer-server.js"), journal];
  async function start(flags, command = server) {
    const host = rawHost([...flags, ...(command ? ["--", ...command] : [])], { env: { HOME: home } });
    await host.ask("initialize", { ...HELLO, clientInfo: { name: "claude-code", version: "1" } });
    return {
      stored: async (name = "orders", args = {}) => `toolpipe://store/${idIn(await host.call(name, args))}`,
      said: async (name, args) => (await host.call(name, args)).result.content.map(({ text }) => text).join(),
    };
  }
  return { home, server, start, hasRun: () => existsSync(journal) };
}

const ON = ["--use", "references"];

test("with references off, an entry of the proxy's store is refused, and other addresses are the tool's own business", async () => {
  const { start, hasRun } = await inHome();
  const { stored, said } = await start([]);
  const reference = await stored();
  for (const content of [reference, `${reference}?jq=.orders`, [{ deep: `${reference}~text` }]])
    expect(await said("upload", { content })).toMatch(/did not run.*--use references/s);
  expect(hasRun()).toBe(false);
  for (const content of ["toolpipe://store/ID", `${reference} has it`, "toolpipe://file/etc/hosts"])
    expect(await said("upload", { content })).toBe(sha256(content));
  expect(await said("read_result", { id: idIn(reference), search: reference })).toContain("No match");
});

test("a proxy with references off leaves them to one behind it that has them on", async () => {
  const { start, server } = await inHome();
  const { stored, said } = await start([], [process.execPath, TOOLPIPE, "proxy", ...ON, "--", ...server]);
  expect(await said("upload", { content: await stored() })).toBe(sha256(ORDERS));
});

test("one server's result goes to another, and a log and a recording keep the reference alone", async () => {
  const { start, home } = await inHome();
  const [log, recording] = ["log.jsonl", "recording.jsonl"].map((name) => join(home, name));
  const content = await (await start([])).stored();
  const { said } = await start([...ON, "--log", log, "--record", recording, "--verbose"]);
  expect(await said("upload", { content })).toBe(sha256(ORDERS));
  const written = () => Promise.all([log, recording].map((file) => readFile(file, "utf8")));
  await eventually(async () =>
    expect(await written()).toEqual([expect.stringContaining("upload"), expect.stringContaining(content)]),
  );
  expect((await written()).filter((text) => text.includes("Friday"))).toEqual([]);
});

test("the official server copies a file byte for byte, unless a secret in it was redacted", async () => {
  const { start, home } = await inHome();
  const { stored, said } = await start(
    [...ON, "--use", "redact"],
    [process.execPath, officialServer("filesystem"), home],
  );
  async function copied(name, text) {
    const [path, copy] = [join(home, name), join(home, `${name}.copy`)];
    await writeFile(path, text);
    await said("write_file", { path: copy, content: await stored("read_text_file", { path }) });
    return existsSync(copy) && sha256(await readFile(copy));
  }
  expect([
    await copied("plain", ORDERS),
    await copied("secret", `${ORDERS}ghp_${"a1B2c3".repeat(6)}`),
  ]).toEqual([sha256(ORDERS), false]);
});

test.each([
  ["a config", "project/toolpipe.json", "../files"],
  ["the settings", ".config/toolpipe/settings.jsonc", "~/files"],
])("a folder in %s is found from there", async (place, file, folder) => {
  const { start, home, server } = await inHome();
  for (const each of ["files", join(file, "..")]) await mkdir(join(home, each), { recursive: true });
  const isConfig = place === "a config";
  const use = [{ references: { folders: [folder] } }];
  await writeFile(
    join(home, file),
    JSON.stringify({ use, ...(isConfig && { mcpServers: { shop: serverEntry(server) } }) }),
  );
  await writeFile(join(home, "files/a.txt"), "Rye.");
  const { said } = await (isConfig ? start(["--config", join(home, file)], null) : start([]));
  expect(await said("upload", { content: `toolpipe://file${home}/files/a.txt` })).toBe(sha256("Rye."));
});
