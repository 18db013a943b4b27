import type { MetaToolsOptions } from "@toolpipe/envelope";
import { type HostProfile, description as hosts } from "@toolpipe/hosts";
import { HOSTS_OWN_KEYS, MESSAGE_BYTES_RANGE, TRANSPORT_NAMES } from "@toolpipe/proxy/kit";
import { z } from "zod";
import { isRedirectUri, REDIRECT_URI_RULE } from "../login/redirect-uri.js";
import { BUILT_IN_MIDDLEWARE, MIDDLEWARE_NAMES } from "../proxy/built-in-middleware.js";
import { FILE_BYTES } from "../record/format.js";
import type { OptionRules } from "./option-rules.js";
import { acceptingQuoted, configObject, fromJsonSchema, fromRules } from "./types.js";

/** Keys that hosts keep beside those that toolpipe reads. They may stay in a pasted block. */
const forTheHost = (keys: readonly string[]): object =>
  Object.fromEntries(keys.map((key) => [key, z.unknown().describe("For the host; ignored")]));

const nonEmptyString = z.string().min(1);
const flag = acceptingQuoted(z.boolean());
const positive = acceptingQuoted(z.int().min(1));
const scalarAsString = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const transport = z.enum(TRANSPORT_NAMES);

const oauth = configObject({
  clientId: scalarAsString.describe(
    "A client that is registered already. By default toolpipe registers one.",
  ),
  clientSecret: scalarAsString,
  scopes: z
    .union([nonEmptyString, z.array(nonEmptyString)])
    .describe("By default, those that the server asks for"),
  redirectUri: nonEmptyString
    .refine(isRedirectUri, { error: `it ${REDIRECT_URI_RULE}` })
    .describe("The one that the client is registered with"),
  clientMetadataUrl: nonEmptyString
    .startsWith("https://")
    .describe("The address of a client ID metadata document"),
  issuer: nonEmptyString.describe("The only authorisation server to log in at, as its own metadata names it"),
  grant: z
    .enum(["authorization_code", "client_credentials"])
    .describe("client_credentials needs no person, and no login"),
  privateKey: nonEmptyString.describe("In PKCS #8, in place of clientSecret, for client_credentials"),
  algorithm: nonEmptyString.describe("That of privateKey. RS256 by default"),
})
  .refine(({ clientId, clientSecret }) => clientId || !clientSecret, {
    error: '"clientSecret" needs a "clientId"',
  })
  .refine(({ grant, privateKey }) => !privateKey || grant === "client_credentials", {
    error: '"privateKey" is for the grant "client_credentials"',
  })
  .refine(
    ({ grant, clientId, clientSecret, privateKey }) =>
      grant !== "client_credentials" || (clientId && (clientSecret || privateKey)),
    {
      error: '"client_credentials" needs a "clientId", and a "clientSecret" or a "privateKey"',
    },
  );

const server = configObject({
  command: nonEmptyString.describe("The program to start. No shell is involved."),
  args: z.array(scalarAsString),
  env: z.record(z.string(), scalarAsString).describe("Added to what it inherits"),
  envFile: nonEmptyString.describe("A file of NAME=value lines, which env overrides"),
  inheritEnv: flag.describe(
    "By default it inherits all but the secrets of others. true hands those on too, and false only PATH, HOME and the like",
  ),
  cwd: nonEmptyString.describe("Relative to this file"),
  url: nonEmptyString.describe("A Streamable HTTP or SSE server"),
  httpUrl: nonEmptyString,
  serverUrl: nonEmptyString,
  headers: z.record(z.string(), scalarAsString),
  oauth: z.union([acceptingQuoted(z.literal(false)), oauth]).describe("How to log in, or false for never"),
  type: transport,
  transport,
  transportType: transport,
  shared: flag.describe("One process or remote session behind all sessions, instead of one for each"),
  disabled: flag,
  enabled: flag,
  includeTools: z
    .array(nonEmptyString)
    .describe("The only tools to offer, by the server's own names or globs for them"),
  tools: z.array(nonEmptyString).describe("Another name for includeTools"),
  excludeTools: z.array(nonEmptyString).describe("Tools to hide"),
  disabledTools: z.array(nonEmptyString).describe("Another name for excludeTools"),
  ...forTheHost(HOSTS_OWN_KEYS),
});

/** A file can't hold a resizer, so it only asks for the proxy's. */
const resize = flag.describe("Shrinks images that would be refused. Needs sharp.");

const middlewareWith = (rules: OptionRules) =>
  configObject(
    Object.fromEntries(
      Object.keys(BUILT_IN_MIDDLEWARE).map((each) => [
        each,
        configObject({ ...fromRules(rules[each] ?? {}), ...(rules[each]?.resize && { resize }) }),
      ]),
    ),
  ).catchall(z.record(z.string(), z.unknown()));

/** Any other name is that of a plugin. */
export const middlewareName = nonEmptyString.meta({ examples: MIDDLEWARE_NAMES });
const s3 = configObject({
  bucket: nonEmptyString,
  prefix: z.string(),
  timeoutMs: positive,
  client: configObject({
    region: nonEmptyString,
    endpoint: nonEmptyString,
    forcePathStyle: flag,
    credentials: configObject({
      accessKeyId: nonEmptyString,
      secretAccessKey: nonEmptyString,
      sessionToken: nonEmptyString,
    }).required({
      accessKeyId: true,
      secretAccessKey: true,
    }),
  }).describe("What is left out is found as the AWS SDK finds it, from AWS_REGION, a profile or a role"),
}).required({ bucket: true });
const servers = z.record(nonEmptyString, server);

export const configSchemaWith = (rules: OptionRules) =>
  configObject({
    $schema: z.string(),
    mcpServers: servers.describe("The servers, as hosts write them. Several are served as one."),
    servers: servers.describe("VS Code's name for mcpServers"),
    use: z
      .array(z.union([middlewareName, middlewareWith(rules)]))
      .describe(
        'Middleware to add, outermost first: one of toolpipe\'s, a package or a path. "none" takes the default stages out.',
      ),
    host: nonEmptyString.describe(
      `The host whose form every result gets, or "generic". By default, the caller's own.`,
    ),
    profiles: (
      fromJsonSchema(hosts.options.profiles?.schema ?? {}) as z.ZodType<Record<string, HostProfile>>
    ).describe("More hosts, or traits that differ from those of a known one"),
    aliases: flag.describe(
      "Lists a tool under an alias where its name may trouble a provider. A host's rules on its own name then no longer hold.",
    ),
    resize: flag.describe(
      "Shrinks images that a host would refuse. By default it does so if sharp is there; true insists on that.",
    ),
    metaTools: z
      .union([flag, configObject(fromRules(rules.metaTools ?? {})) as z.ZodType<MetaToolsOptions>])
      .describe("Hides the tools behind list_tools, describe_tool, filter_tools and call_tool"),
    store: configObject({
      directory: nonEmptyString.describe("Relative to this file"),
      memory: flag.describe("Keeps results in memory, so that nothing is written to disk"),
      maxBytes: positive,
      ttlMs: positive,
      s3: s3.describe("A bucket that replicas share. Needs @aws-sdk/client-s3."),
    })
      .refine(({ s3, directory, maxBytes }) => !s3 || (directory ?? maxBytes) === undefined, {
        error: '"s3" goes with neither "directory" nor "maxBytes"',
      })
      .refine(({ memory, directory, s3 }) => !memory || (directory ?? s3) === undefined, {
        error: '"memory" goes with neither "directory" nor "s3"',
      })
      .describe(
        "Where results that were cut are kept. By default in ~/.cache/toolpipe, or over HTTP in memory",
      ),
    http: configObject({
      port: acceptingQuoted(z.int().min(0).max(65_535)),
      listen: nonEmptyString,
      token: nonEmptyString.describe("The bearer token that clients must send"),
      allowedHosts: z
        .array(nonEmptyString)
        .describe("Names by which clients reach the proxy, beside this machine's own"),
      allowedOrigins: z
        .array(nonEmptyString)
        .describe("Origins or host names of the web pages that may call it"),
      maxSessions: positive,
      idleSeconds: acceptingQuoted(z.number().positive().max(2_000_000)),
    }).describe("Serves Streamable HTTP instead of stdio, once there is a port"),
    maxMessageBytes: acceptingQuoted(z.int().min(MESSAGE_BYTES_RANGE[0]).max(MESSAGE_BYTES_RANGE[1])),
    inheritEnv: flag.describe("The default for the servers' inheritEnv"),
    maxRestarts: acceptingQuoted(z.int().min(0)).describe(
      "How often in a row a server that dies is started again",
    ),
    verbose: flag.describe("Tells of each call on stderr"),
    log: nonEmptyString.describe("A file that gets a line of JSON for each call. Relative to this file"),
    record: nonEmptyString.describe(
      "A file that gets each call with its results, for toolpipe view. Relative to this file",
    ),
    maxFileBytes: acceptingQuoted(z.int().min(FILE_BYTES.least).max(FILE_BYTES.most)).describe(
      "The size at which a log or a recording moves to FILE.1",
    ),
    ...forTheHost(["inputs", "globalShortcut", "preferences"]),
  }).meta({ title: "toolpipe proxy" });

export const CONFIG_KEYS = Object.keys(configSchemaWith({}).shape);
export const SERVER_KEYS = Object.keys(server.shape);

export type Config = z.output<ReturnType<typeof configSchemaWith>>;
export type ServerConfig = z.output<typeof server>;
