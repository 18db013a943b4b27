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

const ANTHROPIC_VISION = "https://platform.claude.com/docs/en/build-with-claude/vision";

/** What the APIs of Anthropic and OpenAI take. */
const COMMON_IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/**
 * The longest name that is left of a provider's 64 characters, after what a host puts round a server's name and 16 for
 * that name, which the server is not told.
 */
const nameAfter = (prefix: string): number => 64 - prefix.length - 16;

/** The shapes of schema that OpenAI's API takes. For its patterns, see https://github.com/langfuse/langfuse/issues/14770. */
const OPENAI = { flatRoot: true, items: true, properties: true, argumentNames: true, plainPatterns: true };

/**
 * What Gemini needs inside a schema: https://github.com/github/copilot-cli/issues/4623 and
 * https://github.com/hyperdxio/hyperdx/issues/2967. Vertex refuses the same patterns as OpenAI.
 */
const GEMINI = { plainPatterns: true, singleTypes: true, stringEnums: true };

/** For a host that hands schemas on as they are, to a provider of the user's choice. */
const ANY_PROVIDER = { ...OPENAI, ...GEMINI };

/** Kilo is a fork of OpenCode, and treats results as that does. */
const OPENCODE: Traits = {
  shows: "content",
  showsLoneData: true,
  image: "reads",
  audio: "drops",
  link: "drops",
  embeddedText: "bare",
  embeddedImage: "reads",
  embeddedFile: "reads",
  imageTypes: COMMON_IMAGE_TYPES,
  fileTypes: ["application/pdf"],
  errorBlocks: [],
  maxTextBytes: 51_200,
  maxLines: 2000,
  blockSeparator: "\n\n",
  callTimeoutMs: 60_000,
  passesEmpty: true,
  checksOutputSchema: true,
  rendersWidgets: false,
  readsResources: true,
  listing: { ...ANY_PROVIDER, properties: false },
  toolAliases: { toolNames: "distinct", maxToolName: nameAfter("_") },
};

/** The form that any host can give a model. It is no host's own, so no client is recognised as this. */
export const GENERIC: Readonly<HostProfile> = {
  clients: [],
  textOnly: true,
  audio: "drops",
  link: "drops",
  embeddedText: "drops",
  embeddedImage: "drops",
  embeddedFile: "drops",
  imageTypes: COMMON_IMAGE_TYPES,
  maxTextBytes: 20_000,
  maxLines: 2000,
  maxDimension: 8000,
  parsesFirstText: true,
  passesEmpty: true,
  listing: { ...ANY_PROVIDER, inlineRefs: true, toolNames: "plain", maxToolName: nameAfter("mcp____") },
};

/** The hosts that `forHost` knows. A name may have more after it, as `mcp-remote` adds its own. */
export const hostProfiles: Readonly<Record<string, Readonly<HostProfile>>> = {
  "codex-cli": host(
    "Codex CLI",
    ["codex-mcp-client*"],
    measured("Codex CLI 0.177.3", {
      reader: "either",
      shows: "structured",
      keepsMedia: false,
      image: "reads",
      link: "json",
      embeddedText: "json",
      embeddedImage: "json",
      embeddedFile: "json",
      imageTypes: COMMON_IMAGE_TYPES,
      maxMessageBytes: 8 * 2 ** 20,
      // With a model that it doesn't know.
      maxTextBytes: 12_000,
      blockOverhead: 2,
      dropsErrorFlag: true,
      passesEmpty: true,
      rendersWidgets: false,
      readsResources: true,
      // It takes an array with no `items` for one of strings.
      listing: { ...OPENAI, properties: false },
      // Its prefix is not part of the name.
      toolAliases: { maxToolName: 64 },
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
      maxTextChars: 40_000,
      maxTextBytes: 65_536,
      blockOverhead: 42,
      parsesFirstText: true,
      passesEmpty: true,
      checksOutputSchema: true,
      rendersWidgets: false,
      listing: { ...ANY_PROVIDER, properties: false },
      // Its provider takes a dot in a name. It cuts the middle out of a long one, which may then be another's.
      toolAliases: { toolNames: "distinct", maxToolName: nameAfter("mcp__") - 1 },
    }),
    reported("https://ai.google.dev/gemini-api/docs/function-calling", {
      imageTypes: ["image/png", "image/jpeg", "image/webp"],
      fileTypes: ["application/pdf", "text/plain"],
    }),
  ),
  "claude-code": host(
    "Claude Code",
    ["claude-code*"],
    // It shrinks and relabels images itself, and saves to a file what its model can't take. Its limit of 25,000 tokens
    // is no trait: it has the provider count them, and any estimate here would cut texts that it lets through.
    measured("Claude Code 2.1.358", {
      shows: "structured",
      errorShows: "content",
      keepsMedia: true,
      image: "reads",
      audio: "reads",
      link: "reads",
      embeddedText: "reads",
      embeddedImage: "reads",
      embeddedFile: "reads",
      errorBlocks: ["image", "link"],
      maxMessageBytes: 16 * 2 ** 20,
      maxTextChars: 50_000,
      // What it keeps of an error. It lets one pass that is up to 1,024 characters longer.
      maxErrorChars: 10_000,
      maxToolChars: 500_000,
      labelOverhead: 300,
      checksOutputSchema: true,
      rendersWidgets: false,
      readsResources: true,
      // It flattens a root itself, and its provider needs neither `items` nor `properties`.
      listing: { argumentNames: true },
      toolAliases: { toolNames: "distinct", maxToolName: nameAfter("mcp____") },
    }),
  ),
  opencode: host("OpenCode", ["opencode*"], measured("OpenCode 1.19.5", OPENCODE)),
  kilo: host("Kilo", ["kilo", "kilo (*"], measured("Kilo 7.7.7", OPENCODE)),
  "copilot-cli": host(
    "Copilot CLI",
    ["github-copilot-developer*", "copilot-cli*"],
    // It drops every image with a provider of the user's own, but not with GitHub's, so that is no trait.
    measured("Copilot CLI 1.0.102", {
      shows: "both",
      skipsExactCopy: true,
      audio: "drops",
      link: "drops",
      embeddedText: "bare",
      embeddedFile: "reads",
      imageTypes: ["image/png", "image/jpeg", "image/gif"],
      fileTypes: ["application/pdf"],
      errorBlocks: ["image", "embeddedImage", "embeddedText"],
      maxTextBytes: 20_480,
      blockSeparator: "",
      callTimeoutMs: 180_000,
      dropsErrorFlag: true,
      passesEmpty: true,
      rendersWidgets: false,
      listing: { argumentNames: true, ...GEMINI },
    }),
  ),
  "qwen-code": host(
    "Qwen Code",
    ["qwen-cli-mcp-client*"],
    measured("Qwen Code 0.24.4", {
      shows: "both",
      skipsExactCopy: true,
      errorShows: "json",
      image: "reads",
      link: "reads",
      embeddedText: "bare",
      embeddedImage: "reads",
      errorBlocks: ["image", "link", "embeddedText"],
      maxTextChars: 28_000,
      // It shows an error's blocks twice, after the call's arguments.
      maxErrorChars: 13_000,
      labelOverhead: 180,
      blockSeparator: "\n",
      rendersWidgets: true,
      listing: ANY_PROVIDER,
    }),
    reported("https://platform.openai.com/docs/guides/images-vision", { imageTypes: COMMON_IMAGE_TYPES }),
    reported(ANTHROPIC_VISION, { maxDimension: 8000 }),
  ),
  "cline-cli": host(
    "Cline CLI",
    ["@cline/core*"],
    measured("Cline CLI 3.0.76", {
      shows: "both",
      skipsExactCopy: true,
      showsJson: "result",
      maxTextChars: 8000,
      callTimeoutMs: 60_000,
      rendersWidgets: false,
      listing: ANY_PROVIDER,
    }),
  ),
  "continue-cli": host(
    "Continue CLI",
    ["continue-cli-client*"],
    measured("Continue CLI 1.5.47", {
      shows: "content",
      showsJson: "content",
      callTimeoutMs: 60_000,
      dropsErrorFlag: true,
      passesEmpty: true,
      checksOutputSchema: true,
      rendersWidgets: false,
      listing: { ...ANY_PROVIDER, properties: false, inlineRefs: true },
      toolAliases: { toolNames: "plain", maxToolName: 64 },
    }),
  ),
  "claude-desktop": host(
    "Claude Desktop",
    ["claude-ai*"],
    reported(issue("CursorTouch/Windows-MCP", 155), { maxBytes: 1_048_576, readsResources: false }),
    reported(issue("epam/statgpt-backend", 601), { maxTextChars: 150_000 }),
    reported(issue("anthropics/claude-code", 22_542), { callTimeoutMs: 60_000 }),
    reported(issue("anthropics/claude-code", 58_687), { ignoresProgress: true }),
    reported(issue("anthropics/claude-ai-mcp", 287), { embeddedText: "reads" }),
    reported(issue("modelcontextprotocol/csharp-sdk", 1261), { embeddedFile: "drops" }),
    reported(issue("DavidFuchs/mcp-uptime-kuma", 83), { rejectsDraft07: true }),
    // The first two are the rules of Anthropic's API. The host itself refuses other names, so no rule can be about one.
    reported(issue("evoila/meho", 2745), {
      listing: { flatRoot: true, argumentNames: true, toolNames: "plain", maxToolName: 64 },
    }),
    reported(ANTHROPIC_VISION, {
      maxDimension: 8000,
      imageTypes: COMMON_IMAGE_TYPES,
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
        heedsAudience: true,
        dropsErrorFlag: true,
      },
    ),
    reported(
      "https://github.com/microsoft/vscode/blob/02a3079b/extensions/copilot/src/extension/prompts/node/panel/toolCalling.tsx",
      // It decodes any embedded file as UTF-8, and gives its model a file's path in place of a long text.
      { audio: "drops", fileTypes: ["text/*"], imageTypes: COMMON_IMAGE_TYPES, maxBlockChars: 8192 },
    ),
    reported(issue("microsoft/vscode", 246_119), { listing: ANY_PROVIDER }),
  ),
  cursor: host(
    "Cursor",
    ["cursor", "cursor-vscode*"],
    reported(issue("cursor/cursor", 3400), {
      embeddedText: "fails",
      embeddedImage: "fails",
      embeddedFile: "fails",
    }),
    reported(issue("code-yeongyu/senpi", 952), { listing: { flatRoot: true } }),
  ),
  kiro: host(
    "Kiro",
    ["kiro", "kiro[ -]*", "Q DEV CLI*"],
    reported(issue("kirodotdev/Kiro", 8960), { link: "fails" }),
    reported(issue("kirodotdev/Kiro", 9638), { listing: { flatRoot: true } }),
  ),
};
