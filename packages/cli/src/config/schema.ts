import { z } from "zod";
import { MESSAGE_BYTES_RANGE } from "../limits.js";
import { didYouMean } from "../nearest.js";

/** An object whose unknown keys are errors that name the nearest known one. */
function strict<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<Shape, z.core.$strict> {
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? issue.keys
            .map(
              (key) =>
                `unknown key "${key}"; ${Object.keys(shape).length > 0 ? didYouMean(key, Object.keys(shape)) : "it takes no options"}`,
            )
            .join("\n")
        : undefined,
  });
}

/** An object with these keys, none of them required. */
const options = <Shape extends z.ZodRawShape>(shape: Shape) => strict(shape).partial();

/** Keys that hosts keep beside those that toolpipe reads. They may stay in a pasted block. */
const forTheHost = (keys: string): object =>
  Object.fromEntries(keys.split(" ").map((key) => [key, z.unknown().describe("For the host; ignored")]));

/** Ignoring a filter would offer tools that were meant to be hidden. */
const noFilter = z.array(z.string()).refine((names) => names.every((name) => name === "*"), {
  error: "toolpipe doesn't filter tools; take this out, and filter them in the host",
});

const word = z.string().min(1);
const size = z.int().min(0);
const globs = z.union([word, z.array(word)]);
const text = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const transport = z.enum([
  "stdio",
  "local",
  "http",
  "streamable-http",
  "streamableHttp",
  "streamable_http",
  "sse",
]);

const server = options({
  command: word.describe("The program to start. No shell is involved."),
  args: z.array(text),
  env: z.record(z.string(), text).describe("Added to the proxy's own environment"),
  cwd: word.describe("Relative to this file"),
  url: word.describe("A Streamable HTTP or SSE server"),
  httpUrl: word,
  serverUrl: word,
  headers: z.record(z.string(), text),
  type: transport,
  transport,
  transportType: transport,
  disabled: z.boolean(),
  enabled: z.boolean(),
  tools: noFilter,
  includeTools: noFilter,
  excludeTools: noFilter,
  disabledTools: noFilter,
  ...forTheHost(
    "name description timeout trust autoApprove alwaysAllow source gallery version dev watchPaths",
  ),
});

/** The middleware by package folder, with the options of each that a file can hold. */
const MIDDLEWARE = {
  "annotation-preserver": options({}),
  budget: options({ maxTokens: size, maxBytes: size, toolName: word }),
  envelope: options({}),
  "media-gate": options({
    mode: z.enum(["pass", "summary"]),
    maxBytes: size,
    maxTotalBytes: size,
    maxDimension: size,
    mimeTypes: globs,
    argument: word,
    extract: z.boolean(),
    resize: z.boolean().describe("Needs sharp, installed beside toolpipe"),
  }),
  "meta-forwarder": options({ request: globs, result: globs, deny: globs }),
  repair: options({ outputSchemas: z.enum(["keep", "drop"]) }),
  "structured-merger": options({
    mode: z.enum(["merge", "fallback", "dedupe", "derive", "text-only"]),
    maxBytes: size,
  }),
};

const half = ["content", "structured", "both"] as const;
const each = <Key extends string, Type>(keys: Key[], type: Type) =>
  Object.fromEntries(keys.map((key) => [key, type])) as Record<Key, Type>;
const profile = options({
  title: word,
  clients: z.array(word).describe("Globs for the clientInfo.name that it sends"),
  shows: z.enum(half),
  errorShows: z.enum([...half, "json"]),
  imageTypes: z.array(word),
  fileTypes: z.array(word),
  ...each(
    ["image", "audio", "link", "embeddedText", "embeddedImage", "embeddedFile"],
    z.enum(["reads", "bare", "json", "drops", "fails"]),
  ),
  ...each(["maxBytes", "maxTextBytes", "maxTokens", "maxDimension", "blockOverhead"], size),
  ...each(
    ["keepsMedia", "parsesFirstText", "rejectsDraft07", "fetchesImageLinks", "readsResources"],
    z.boolean(),
  ),
});

const NAMES = ["none", "hosts", ...Object.keys(MIDDLEWARE)];
const name = z.enum(NAMES, {
  error: ({ input }) =>
    typeof input === "string" ? `there is no middleware "${input}"; ${didYouMean(input, NAMES)}` : undefined,
});
const servers = z.record(word, server);

export const configSchema = options({
  $schema: z.string(),
  mcpServers: servers.describe("The servers, as hosts write them. Several are served as one."),
  servers: servers.describe("VS Code's name for mcpServers"),
  use: z
    .array(z.union([name, options(MIDDLEWARE)]))
    .describe('Middleware to add, outermost first. "none" takes the default stages out.'),
  host: word.describe("The host whose form every result gets. By default, the caller's own."),
  profiles: z.record(word, profile).describe("More hosts, or traits that differ from those of a known one"),
  resize: z
    .boolean()
    .describe("Shrinks images that a host would refuse. Needs sharp, installed beside toolpipe."),
  metaTools: z
    .union([z.boolean(), options({ media: z.enum(["attach", "inline", "summary"]), hideMeta: z.boolean() })])
    .describe("Hides the tools behind list_tools, describe_tool, filter_tools and call_tool"),
  store: options({
    directory: word.describe("Relative to this file"),
    maxBytes: size.min(1),
    ttlMs: size.min(1),
  }).describe("Where offloaded payloads live: in memory, unless a directory is given"),
  http: options({
    port: size.max(65_535),
    listen: word,
    token: word.describe("The bearer token that clients must send"),
    allowedHosts: z.array(word).describe("Names by which clients reach the proxy, beside this machine's own"),
    allowedOrigins: z.array(word).describe("Host names of the web pages that may call it"),
    maxSessions: size.min(1),
    idleSeconds: z.number().positive().max(2_000_000),
  }).describe("Serves Streamable HTTP instead of stdio, once there is a port"),
  maxMessageBytes: z.int().min(MESSAGE_BYTES_RANGE[0]).max(MESSAGE_BYTES_RANGE[1]),
  verbose: z.boolean(),
  ...forTheHost("inputs globalShortcut preferences"),
}).meta({ title: "toolpipe proxy" });

export type Config = z.output<typeof configSchema>;
export type ServerConfig = z.output<typeof server>;
export type MiddlewareOptions = { [Name in keyof typeof MIDDLEWARE]: z.output<(typeof MIDDLEWARE)[Name]> };
