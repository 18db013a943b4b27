// Which variables a config has for one server or for the proxy itself, so that no other server inherits them.
import { type Holder, secretKeeper, type Target, withholding } from "@toolpipe/proxy/kit";
import type { Document } from "./document.js";
import type { Config } from "./schema.js";
import type { Mention } from "./variables.js";

/** These keys of a server say where its files are, and hold no secret. */
const PLACES: readonly unknown[] = ["command", "cwd", "envFile"];

/** The credentials that the AWS SDK finds by itself, for a bucket that is given none. */
const OF_AWS = [
  "AWS_ACCESS_KEY_ID",
  "AWS_SECRET_ACCESS_KEY",
  "AWS_SESSION_TOKEN",
  "AWS_WEB_IDENTITY_TOKEN_FILE",
  "AWS_CONTAINER_AUTHORIZATION_TOKEN",
  "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
  "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
];

/** Gives the function that takes from a server's environment what is another's, and what its own host would withhold. */
export function environmentRules(
  config: Config,
  mentions: Mention[],
  { withholds }: Document,
): (target: Target) => Target {
  const { mcpServers, servers = mcpServers ?? {}, store, http, inheritEnv } = config;
  const namedUnder = (isThere: (path: Mention["path"]) => boolean): string[] =>
    mentions.filter(({ path }) => isThere(path)).map(({ name }) => name);
  const ofServers = Object.entries(servers).map(
    ([server, settings]): Holder => ({
      server,
      settings,
      variables: namedUnder(
        ([key, name, field]) =>
          (key === "mcpServers" || key === "servers") && name === server && !PLACES.includes(field),
      ),
    }),
  );
  const ofProxy: Holder = {
    settings: [store, http],
    variables: [
      ...namedUnder(([key, field]) => key === "store" || (key === "http" && field === "token")),
      ...(store?.s3 && !store.s3.client?.credentials ? OF_AWS : []),
    ],
  };
  const withOwnSecrets = secretKeeper([...ofServers, ofProxy]);
  return (given) => {
    if (!("command" in given) || (given.inheritEnv ?? inheritEnv)) return given;
    const target = withOwnSecrets(given);
    return withholds ? withholding(target, (name, value) => withholds(target.name, name, value)) : target;
  };
}
