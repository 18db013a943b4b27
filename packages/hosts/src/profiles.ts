// The built-in profiles: what is known about how each host treats tool results and listings, with the
// evidence. A measured trait comes from running the host against a mock model and inspecting what that model
// is sent. A reported trait comes from a public report, where no test can run the host or reach its provider.
// To add a host, add a profile with its sources.

import type { HostProfile, TraitSource, Traits } from "./profile.js";

type SourcedTraits = [TraitSource, Traits];

const measured = (version: string, traits: Traits): SourcedTraits => [
  { basis: "measured", from: version },
  traits,
];
const reported = (address: string, traits: Traits): SourcedTraits => [
  { basis: "reported", from: address },
  traits,
];
const issue = (repository: string, number: number): string =>
  `https://github.com/${repository}/issues/${number}`;

/** Merges groups of traits into one profile, and records the source of each trait. */
function host(title: string, clients: string[], ...traitGroups: SourcedTraits[]): HostProfile {
  const sources = traitGroups.flatMap(([source, traits]) =>
    Object.keys(traits).map((trait) => [trait, source]),
  );
  return Object.assign(
    { title, clients, sources: Object.fromEntries(sources) },
    ...traitGroups.map(([, traits]) => traits),
  );
}

const ANTHROPIC_VISION = "https://platform.claude.com/docs/en/build-with-claude/vision";

/** The image types that the APIs of both Anthropic and OpenAI accept. */
const COMMON_IMAGE_TYPES = ["image/png", "image/jpeg", "image/gif", "image/webp"];

/**
 * The longest tool name that fits a provider's limit of 64 characters. The host adds `prefix` and its own
 * name for the server. The server is never told that name, so 16 characters are reserved for it.
 */
const maxNameAfterPrefix = (prefix: string): number => 64 - prefix.length - 16;

/**
 * What OpenAI's API requires of a schema. For patterns, see
 * https://github.com/langfuse/langfuse/issues/14770.
 */
const OPENAI = { flatRoot: true, items: true, properties: true, argumentNames: true, plainPatterns: true };

/**
 * What Gemini needs inside a schema: https://github.com/github/copilot-cli/issues/4623 and
 * https://github.com/hyperdxio/hyperdx/issues/2967. Vertex refuses the same patterns as OpenAI.
 */
const GEMINI = { plainPatterns: true, singleTypes: true, stringEnums: true };

/**
 * For a host that passes schemas unchanged to a provider of the user's choice. Each flag turns on one rewrite
 * of input schemas (see `ListingNeeds`), and a profile turns off those that its host doesn't need.
 */
const ANY_PROVIDER = { ...OPENAI, ...GEMINI };

/** The traits of OpenCode, and of its fork Kilo, which treats results the same way. */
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
  toolAliases: { toolNames: "distinct", maxToolName: maxNameAfterPrefix("_") },
};

/**
 * The profile `"generic"`: a form of result that any host can give to a model. Structured content, links and
 * embedded text become plain text, and media other than common images leaves a note. No client is recognised
 * as this profile, so it has to be chosen by name.
 */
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
  listing: {
    ...ANY_PROVIDER,
    inlineRefs: true,
    toolNames: "plain",
    maxToolName: maxNameAfterPrefix("mcp____"),
  },
};

/**
 * The built-in profiles, by the name that `forHost` takes. Their `clients` globs allow a suffix, because
 * `mcp-remote` appends its own name to the client's.
 */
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
      // The limit with a model that Codex CLI doesn't know. readers.ts raises it for gpt-5.5.
      maxTextBytes: 12_000,
      blockOverhead: 2,
      dropsErrorFlag: true,
      passesEmpty: true,
      rendersWidgets: false,
      readsResources: true,
      // Codex CLI treats an array with no `items` as an array of strings.
      listing: { ...OPENAI, properties: false },
      // Codex CLI's prefix doesn't count toward the length of a tool's name.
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
      // Gemini accepts a dot in a name. Gemini CLI removes the middle of a long name, which may then collide
      // with another.
      toolAliases: { toolNames: "distinct", maxToolName: maxNameAfterPrefix("mcp__") - 1 },
    }),
    reported("https://ai.google.dev/gemini-api/docs/function-calling", {
      imageTypes: ["image/png", "image/jpeg", "image/webp"],
      fileTypes: ["application/pdf", "text/plain"],
    }),
  ),
  "claude-code": host(
    "Claude Code",
    ["claude-code*"],
    // Claude Code shrinks and relabels images itself, and saves to a file whatever its model can't read. Its
    // limit of 25,000 tokens is left out on purpose: it has the provider count the tokens, and any estimate
    // here would cut texts that it accepts.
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
      // Claude Code keeps this much of a long error. It leaves an error whole that is up to 1,024 characters
      // longer.
      maxErrorChars: 10_000,
      maxToolChars: 500_000,
      labelOverhead: 300,
      checksOutputSchema: true,
      rendersWidgets: false,
      readsResources: true,
      // Claude Code flattens a union at a schema's root itself, and its provider needs neither `items` nor
      // `properties`.
      listing: { argumentNames: true },
      toolAliases: { toolNames: "distinct", maxToolName: maxNameAfterPrefix("mcp____") },
    }),
  ),
  opencode: host("OpenCode", ["opencode*"], measured("OpenCode 1.19.5", OPENCODE)),
  kilo: host("Kilo", ["kilo", "kilo (*"], measured("Kilo 7.7.7", OPENCODE)),
  "copilot-cli": host(
    "Copilot CLI",
    ["github-copilot-developer*", "copilot-cli*"],
    // Copilot CLI drops every image when the user brings their own provider, but not with GitHub's. A server
    // can't see which provider is in use, so `image` is left unset. Such users should set `image: "drops"`.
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
      // Qwen Code shows an error's blocks twice, after the call's arguments.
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
    // `flatRoot` and `argumentNames` are rules of Anthropic's API. The host itself refuses other tool names,
    // so no permission rule can refer to one, and aliases are safe by default.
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
      // VS Code decodes any embedded file as UTF-8, and gives its model a file path in place of a long text.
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
