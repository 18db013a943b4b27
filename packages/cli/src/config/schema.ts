// The Zod schema of a config file. config.schema.json is generated from it, so its descriptions are the
// user's reference for every key.

import type { MetaToolsOptions } from "@toolpipe/envelope";
import { type HostProfile, description as hosts } from "@toolpipe/hosts";
import { HOST_ONLY_KEYS, MESSAGE_BYTES_RANGE, TRANSPORT_NAMES } from "@toolpipe/proxy/kit";
import { z } from "zod";
import { isRedirectUri, REDIRECT_URI_RULE } from "../login/redirect-uri.js";
import { BUILT_IN_MIDDLEWARE, MIDDLEWARE_NAMES } from "../proxy/built-in-middleware.js";
import { FILE_BYTES } from "../record/format.js";
import {
  META_TOOLS_DESCRIPTIONS,
  MIDDLEWARE_DESCRIPTIONS,
  TRAIT_DESCRIPTIONS,
  VARIABLES_DESCRIPTION,
} from "./descriptions.js";
import type { OptionRules } from "./option-rules.js";
import { acceptingQuoted, configObject, described, fromJsonSchema, fromRules } from "./zod-types.js";

/** Accepts keys that only a host reads, so that a block pasted from a host's config is valid as it is. */
const forTheHost = (keys: readonly string[]): object =>
  Object.fromEntries(
    keys.map((key) => [key, z.unknown().describe("A host's own setting, which toolpipe ignores.")]),
  );

const nonEmptyString = z.string().min(1);
const flag = acceptingQuoted(z.boolean());
const positive = acceptingQuoted(z.int().min(1));
const scalarAsString = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const transport = z.enum(TRANSPORT_NAMES);

const oauth = configObject({
  clientId: scalarAsString.describe(
    "The id of an OAuth client that is already registered. By default toolpipe registers one.",
  ),
  clientSecret: scalarAsString.describe("The secret of the client in clientId."),
  scopes: z
    .union([nonEmptyString, z.array(nonEmptyString)])
    .describe("The scopes to request. Default: those that the server asks for."),
  redirectUri: nonEmptyString
    .refine(isRedirectUri, { error: `it ${REDIRECT_URI_RULE}` })
    .describe(
      "The loopback address that the browser returns to, such as http://127.0.0.1:8765/callback. Default: a free port.",
    ),
  clientMetadataUrl: nonEmptyString
    .startsWith("https://")
    .describe(
      "The URL of a client ID metadata document, which is used instead of registering if the authorisation server supports that.",
    ),
  issuer: nonEmptyString.describe(
    "The only authorisation server to log in at, as its own metadata names it. By default the MCP server names one.",
  ),
  grant: z
    .enum(["authorization_code", "client_credentials"])
    .describe(
      '"authorization_code" (the default) logs in through the browser. "client_credentials" needs no login, but needs clientId, and clientSecret or privateKey. Its tokens are not saved.',
    ),
  privateKey: nonEmptyString.describe(
    'A PKCS #8 private key, used instead of clientSecret for the grant "client_credentials".',
  ),
  algorithm: nonEmptyString.describe("The signing algorithm for privateKey. Default: RS256."),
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
  command: nonEmptyString.describe(
    "The program that runs a stdio server. No shell is used. Give this or url.",
  ),
  args: z.array(scalarAsString).describe("The arguments for command."),
  env: z
    .record(z.string(), scalarAsString)
    .describe("Environment variables for command, in addition to those that it inherits."),
  envFile: nonEmptyString.describe(
    "A file of NAME=value lines with more variables, relative to this file. env overrides them.",
  ),
  inheritEnv: flag.describe(
    "Which of the proxy's environment variables the server inherits. By default it gets all but those that this config names for another server or for the proxy. true passes those on too, except TOOLPIPE_TOKEN. false passes only PATH, HOME and the like.",
  ),
  cwd: nonEmptyString.describe("The folder in which command starts, relative to this file."),
  url: nonEmptyString.describe("The URL of a Streamable HTTP or SSE server. Give this or command."),
  httpUrl: nonEmptyString.describe("Another name for url."),
  serverUrl: nonEmptyString.describe("Another name for url."),
  headers: z
    .record(z.string(), scalarAsString)
    .describe("HTTP headers to send to url. With an Authorization header, no OAuth login is used."),
  oauth: z
    .union([acceptingQuoted(z.literal(false)), oauth])
    .describe(
      "How to log in to url with OAuth, or false never to log in. By default the tokens that toolpipe login has saved are used.",
    ),
  type: transport.describe(
    'The transport. For a url, "sse" means SSE and the other values mean Streamable HTTP. By default both are tried.',
  ),
  transport: transport.describe("Another name for type."),
  transportType: transport.describe("Another name for type."),
  shared: flag.describe(
    "Serves all HTTP sessions from one process or remote session, instead of one for each. Use it only for a server that keeps no state for its client. Default: false.",
  ),
  disabled: flag.describe("true leaves this server out."),
  enabled: flag.describe("false leaves this server out."),
  includeTools: z
    .array(nonEmptyString)
    .describe("The only tools to offer, as the server's own names or globs. An empty list filters nothing."),
  tools: z.array(nonEmptyString).describe("Another name for includeTools."),
  excludeTools: z.array(nonEmptyString).describe("Tools to hide, as the server's own names or globs."),
  disabledTools: z.array(nonEmptyString).describe("Another name for excludeTools."),
  ...forTheHost(HOST_ONLY_KEYS),
});

/**
 * In code, a middleware's `resize` option takes an image resizer. A file can't hold one, so here it is a
 * boolean that asks for the proxy's own resizer.
 */
const resize = flag.describe(
  "Shrinks or converts an image that is over a limit, instead of withholding it. Needs the package sharp.",
);

/** An object in `use`, which maps names to options. A plugin's options are not checked here. */
const middlewareWith = (rules: OptionRules) =>
  configObject(
    Object.fromEntries(
      Object.keys(BUILT_IN_MIDDLEWARE).map((each) => [
        each,
        described(
          configObject({
            ...fromRules(rules[each] ?? {}, MIDDLEWARE_DESCRIPTIONS[each]?.options),
            ...(rules[each]?.resize && { resize }),
          }),
          MIDDLEWARE_DESCRIPTIONS[each]?.summary,
        ),
      ]),
    ),
  ).catchall(z.record(z.string(), z.unknown()));

/** The built-in names are only examples, since any other name is a plugin's. */
export const middlewareName = nonEmptyString.meta({ examples: MIDDLEWARE_NAMES });
const s3 = configObject({
  bucket: nonEmptyString.describe("The bucket's name."),
  prefix: z.string().describe('What the key of each object starts with. Default: "toolpipe/".'),
  timeoutMs: positive.describe("How long one read or write may take, in milliseconds. Default: 20,000."),
  client: configObject({
    region: nonEmptyString.describe("The bucket's region, such as eu-central-1."),
    endpoint: nonEmptyString.describe("The URL of an S3-compatible service other than AWS."),
    forcePathStyle: flag.describe(
      "Puts the bucket's name in the URL's path instead of its host name, as some services need.",
    ),
    credentials: configObject({
      accessKeyId: nonEmptyString.describe("The id of the access key."),
      secretAccessKey: nonEmptyString.describe("The secret of the access key."),
      sessionToken: nonEmptyString.describe("The session token of temporary credentials."),
    })
      .required({ accessKeyId: true, secretAccessKey: true })
      .describe("The credentials for the bucket."),
  }).describe(
    "Settings for the S3 client. The AWS SDK finds any that are left out, as from AWS_REGION, a profile or a role.",
  ),
}).required({ bucket: true });
const servers = z.record(nonEmptyString, server);

/** Returns the config's schema. Only the middleware that is in `rules` accepts options. */
export const configSchemaWith = (rules: OptionRules) =>
  configObject({
    $schema: z.string().describe("The path or URL of this schema, for editors."),
    mcpServers: servers.describe(
      "The servers by name, written as in a host's config. Several are served as one, and their tools are then named SERVER__NAME.",
    ),
    servers: servers.describe("VS Code's name for mcpServers. Give only one of the two."),
    use: z
      .array(z.union([middlewareName, middlewareWith(rules)]))
      .describe(
        'Middleware to add, outermost first. Each item is a name, or an object such as {"budget": {"maxTokens": 10000}}. A name is a built-in middleware, a plugin\'s package, or a ./path to a plugin, which is relative to this file. "none" turns off the default processing, which repairs results and adapts them to the host. "hosts" names that processing.',
      ),
    host: nonEmptyString.describe(
      'Adapts every result for this host, such as "claude-code" or a name in profiles, whichever client calls. "generic" suits any host. By default the host is recognised by its client\'s name, and the results for an unknown client are only repaired and kept under 10 MiB.',
    ),
    profiles: (
      fromJsonSchema(hosts.options.profiles?.schema ?? {}, TRAIT_DESCRIPTIONS) as z.ZodType<
        Record<string, HostProfile>
      >
    ).describe(
      "How hosts treat results, by the host's name. A new name adds a host, and a built-in host's name overrides some of its traits. toolpipe probe measures a host and prints its profile.",
    ),
    aliases: flag.describe(
      "Lists a tool under an alias if the host's model provider may reject its name. The host's rules on the original name then no longer apply. Default: false, unless host is \"generic\".",
    ),
    resize: flag.describe(
      "Whether to shrink images that the host would refuse. By default they are shrunk if the package sharp is installed. With true, the proxy doesn't start without sharp. With false, such images are withheld with a note.",
    ),
    metaTools: z
      .union([
        flag,
        configObject(
          fromRules(rules.metaTools ?? {}, META_TOOLS_DESCRIPTIONS),
        ) as z.ZodType<MetaToolsOptions>,
      ])
      .describe(
        "Hides the tools behind list_tools, describe_tool, filter_tools and call_tool. Give true, or options. The host's rules on the tools' names then no longer apply. Default: false.",
      ),
    store: configObject({
      directory: nonEmptyString.describe("Saves results in this folder, relative to this file."),
      memory: flag.describe(
        "Keeps results in memory, so that none is written to disk. Default: true when serving HTTP, and false on stdio.",
      ),
      maxBytes: positive.describe(
        "The most bytes to keep, after which older results are deleted. Default: 1 GiB on disk, and 256 MiB in memory. Not for s3.",
      ),
      ttlMs: positive.describe(
        "How long a saved result can be read, in milliseconds. Default: seven days in ~/.cache/toolpipe, 24 hours in directory or s3, and one hour in memory.",
      ),
      s3: s3.describe(
        "Saves results in an S3 bucket, which several proxies can share. Needs @aws-sdk/client-s3 installed beside toolpipe. Give the bucket a lifecycle rule, since an expired object is deleted only when it is read.",
      ),
    })
      .refine(({ s3, directory, maxBytes }) => !s3 || (directory ?? maxBytes) === undefined, {
        error: '"s3" goes with neither "directory" nor "maxBytes"',
      })
      .refine(({ memory, directory, s3 }) => !memory || (directory ?? s3) === undefined, {
        error: '"memory" goes with neither "directory" nor "s3"',
      })
      .describe(
        "Where the proxy saves the whole of a result that it cuts, and the original of media that it withholds or shrinks. Give at most one of directory, memory and s3. Default: ~/.cache/toolpipe, unencrypted, or memory when serving HTTP.",
      ),
    http: configObject({
      port: acceptingQuoted(z.int().min(0).max(65_535)).describe(
        "The port to listen on, unless --port gives it. 0 picks a free port.",
      ),
      listen: nonEmptyString.describe(
        "The address to listen on. Any but loopback needs a token. Default: 127.0.0.1.",
      ),
      token: nonEmptyString.describe(
        "The bearer token that clients must send. Default: the variable TOOLPIPE_TOKEN.",
      ),
      allowedHosts: z
        .array(nonEmptyString)
        .describe(
          "The host names by which clients may reach the proxy, besides this machine's own. They are checked against the Host header.",
        ),
      allowedOrigins: z
        .array(nonEmptyString)
        .describe(
          "The web pages that may call the proxy, and that get CORS headers. An origin such as https://app.example must match exactly, and a host name matches with any scheme and port.",
        ),
      maxSessions: positive.describe(
        "The most sessions, and the most stateless callers, that have servers of their own. A new one replaces the longest idle one, or gets HTTP 503 if none is idle. Default: 64.",
      ),
      idleSeconds: acceptingQuoted(z.number().positive().max(2_000_000)).describe(
        "How many seconds a session may have no request or stream open before it ends. Default: 1,800.",
      ),
    }).describe(
      "Serves Streamable HTTP at /mcp, without TLS, instead of stdio. It needs a port. The user's settings are then not read.",
    ),
    maxMessageBytes: acceptingQuoted(
      z.int().min(MESSAGE_BYTES_RANGE[0]).max(MESSAGE_BYTES_RANGE[1]),
    ).describe(
      "The largest message that the proxy accepts, in bytes. A larger one fails its call. Default: 256 MiB.",
    ),
    inheritEnv: flag.describe("The inheritEnv of every server that doesn't set its own."),
    maxRestarts: acceptingQuoted(z.int().min(0)).describe(
      "How many times in a row a server that dies is restarted. Default: 5.",
    ),
    verbose: flag.describe(
      "Describes each call on stderr: its host, duration, outcome, sizes and changes. Default: false.",
    ),
    log: nonEmptyString.describe(
      "A file to which a line of JSON is appended for each call, without arguments or results. It is relative to this file.",
    ),
    record: nonEmptyString.describe(
      "A file to which each call is appended with its arguments and results, for toolpipe view. It is relative to this file. It has any secrets that they have, unless redact is in use.",
    ),
    maxFileBytes: acceptingQuoted(z.int().min(FILE_BYTES.least).max(FILE_BYTES.most)).describe(
      "The size in bytes at which a log or a recording is renamed to FILE.1, replacing the previous one. Default: 64 MiB.",
    ),
    ...forTheHost(["inputs", "globalShortcut", "preferences"]),
  }).meta({
    title: "toolpipe proxy",
    description: `The file for toolpipe proxy --config. It overrides the user's settings, and flags override it, except that use adds up. ${VARIABLES_DESCRIPTION}`,
  });

export const CONFIG_KEYS = Object.keys(configSchemaWith({}).shape);
export const SERVER_KEYS = Object.keys(server.shape);

export type Config = z.output<ReturnType<typeof configSchemaWith>>;
export type ServerConfig = z.output<typeof server>;
