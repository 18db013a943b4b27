import { homeWith } from "@toolpipe/fixtures/host-files";
import { expect, test } from "vitest";

const [CODEX, GEMINI] = [".codex/config.toml", ".gemini/settings.json"];
const inGemini = (more) =>
  JSON.stringify({ mcpServers: { docs: { httpUrl: "https://docs.example/mcp", ...more } } }, null, 2);
const inCodex = (more) => `[mcp_servers.docs]\nurl = "https://docs.example/mcp" # ours\n${more}`;
/** What an entry has beyond what the released `install` gave it. */
const ADDED =
  /,\s*"env": \{ "NODE_EXTRA.*\}|,\s*"(?:NODE_EXTRA_CA_CERTS|https?_proxy)": ".*?"|"(?:NODE_EXTRA_CA_CERTS|https?_proxy)": ".*?",\s*|\nenv_vars = \["HTTP_PROXY.*?\]|, "\w+_proxy"/gi;

test.each([
  [CODEX, inCodex("")],
  [CODEX, inCodex('bearer_token_env_var = "DOCS_TOKEN"\nhttp_headers = { A = "b" }\n')],
  [GEMINI, inGemini()],
  [GEMINI, inGemini({ headers: { "X-Team": "a" }, trust: true })],
])(
  "a remote server in %s is handed the network's variables, also if it was converted before (%#)",
  async (path, content) => {
    const home = await homeWith({ [path]: content });
    expect(await home.run(["install", "--server", "docs", "--yes"])).toMatchObject({ status: 0, stderr: "" });
    const converted = await home.read(path);
    expect(converted).toContain(
      path === CODEX ? '"HTTPS_PROXY", "http_proxy", "https_proxy", "NO_PROXY"' : '"NODE_EXTRA_CA_CERTS": "$',
    );

    await home.write(path, converted.replace(ADDED, ""));
    expect(await home.read(path)).not.toMatch(/_proxy|CERTS/i);
    expect((await home.run(["install", "--yes"])).stdout).toContain("a company's HTTP proxy");
    expect(await home.read(path)).toBe(converted);
    expect((await home.run(["install", "--yes"])).stdout).toContain("Nothing to change.");

    await home.run(["uninstall", "--yes"]);
    expect(await home.read(path)).toBe(content);
  },
);
