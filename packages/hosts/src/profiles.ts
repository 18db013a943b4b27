import type { HostProfile, Source, Traits } from "./profile.js";

type Finding = [Source, Traits];

const measured = (version: string, traits: Traits): Finding => [{ basis: "measured", from: version }, traits];
const reported = (address: string, traits: Traits): Finding => [{ basis: "reported", from: address }, traits];
const issue = (repository: string, number: number): string =>
  `https://github.com/${repository}/issues/${number}`;

function host(title: string, clients: string[], ...findings: Finding[]): HostProfile {
  const sources = findings.flatMap(([source, traits]) => Object.keys(traits).map((trait) => [trait, source]));
  return Object.assign(
    { title, clients, sources: Object.fromEntries(sources) },
    ...findings.map(([, traits]) => traits),
  );
}

/** The hosts that `forHost` knows. A name may have more after it, as `mcp-remote` adds its own. */
export const hostProfiles: Readonly<Record<string, Readonly<HostProfile>>> = {
  "codex-cli": host(
    "Codex CLI",
    ["codex-mcp-client*"],
    measured("Codex CLI 0.177.3", {
      shows: "structured",
      keepsMedia: false,
      image: "reads",
      link: "json",
      embeddedText: "json",
      embeddedImage: "json",
      embeddedFile: "json",
      // With a model that it doesn't know. A server can't tell which model is in use.
      maxTextBytes: 12_000,
    }),
  ),
  "gemini-cli": host(
    "Gemini CLI",
    ["gemini-cli-mcp-client*"],
    measured("Gemini CLI 0.72.0", {
      shows: "content",
      errorShows: "json",
      image: "reads",
      audio: "drops",
      link: "reads",
      embeddedText: "bare",
      embeddedImage: "reads",
      embeddedFile: "reads",
      maxTextBytes: 40_000,
      blockOverhead: 42,
      parsesFirstText: true,
    }),
    reported("https://ai.google.dev/gemini-api/docs/function-calling", {
      imageTypes: ["image/png", "image/jpeg", "image/webp"],
      fileTypes: ["application/pdf", "text/plain"],
    }),
  ),
  "claude-code": host(
    "Claude Code",
    ["claude-code*"],
    reported(issue("anthropics/claude-code", 79944), { shows: "structured" }),
    reported(issue("anthropics/claude-code", 86032), { errorShows: "content" }),
    reported(issue("anthropics/claude-code", 72271), {
      image: "reads",
      embeddedImage: "reads",
      imageTypes: ["image/png", "image/jpeg", "image/gif", "image/webp"],
    }),
    reported(issue("anthropics/claude-code", 53453), { link: "drops" }),
    reported(issue("anthropics/claude-code", 90549), { rejectsDraft07: true }),
    reported("https://code.claude.com/docs/en/mcp", { maxTokens: 25_000 }),
  ),
  "claude-desktop": host(
    "Claude Desktop",
    ["claude-ai*"],
    reported(issue("CursorTouch/Windows-MCP", 155), { maxBytes: 1_048_576, readsResources: false }),
    reported(issue("anthropics/claude-ai-mcp", 287), { embeddedText: "reads" }),
    reported(issue("modelcontextprotocol/csharp-sdk", 1261), { embeddedFile: "drops" }),
    reported(issue("DavidFuchs/mcp-uptime-kuma", 83), { rejectsDraft07: true }),
    reported("https://platform.claude.com/docs/en/build-with-claude/vision", {
      maxDimension: 8000,
      imageTypes: ["image/png", "image/jpeg", "image/gif", "image/webp"],
    }),
  ),
  vscode: host(
    "VS Code",
    ["Visual Studio Code*", "Code - OSS*"],
    reported(
      "https://github.com/microsoft/vscode/blob/027907cb37d0df0ff0df4b3538d3dbc1d26e7cac/src/vs/workbench/contrib/mcp/common/mcpLanguageModelToolContribution.ts",
      {
        shows: "structured",
        keepsMedia: true,
        image: "reads",
        embeddedImage: "reads",
        fetchesImageLinks: true,
      },
    ),
  ),
  "copilot-cli": host(
    "Copilot CLI",
    ["github-copilot-developer*", "copilot-cli*"],
    reported(issue("github/copilot-cli", 4515), { shows: "both" }),
  ),
  cursor: host(
    "Cursor",
    ["cursor", "cursor-vscode*"],
    reported(issue("cursor/cursor", 3400), {
      embeddedText: "fails",
      embeddedImage: "fails",
      embeddedFile: "fails",
    }),
  ),
  kiro: host("Kiro", ["kiro", "kiro[ -]*"], reported(issue("kirodotdev/Kiro", 8960), { link: "fails" })),
};
