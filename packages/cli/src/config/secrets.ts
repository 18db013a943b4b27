// Keeps one server's secrets out of the environment of the others. A variable belongs to the servers whose
// entries name it, or to the proxy if the config names it for `store` or `http.token`.
import { type SecretOwner, type ServerTarget, secretFilterFor, withoutInherited } from "@toolpipe/proxy/kit";
import type { ConfigDocument } from "./document.js";
import type { Config } from "./schema.js";
import type { VariableMention } from "./variables.js";

/** These keys of a server hold paths, so a variable in them is not treated as a secret. */
const PATH_KEYS: readonly unknown[] = ["command", "cwd", "envFile"];

/**
 * The variables in which the AWS SDK finds credentials. They belong to the proxy if `store.s3` has no
 * credentials.
 */
const AWS_CREDENTIAL_VARIABLES = [
  "AWS_ACCESS_KEY_ID",
  "AWS_SECRET_ACCESS_KEY",
  "AWS_SESSION_TOKEN",
  "AWS_WEB_IDENTITY_TOKEN_FILE",
  "AWS_CONTAINER_AUTHORIZATION_TOKEN",
  "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
  "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
];

/**
 * Returns a function that removes from a server's environment the variables that belong to another server or
 * to the proxy. If the config is a host's own file, such as Codex CLI's, it also removes those that this host
 * would withhold. It leaves a server alone if `inheritEnv` is true, in its entry or else at the config's top
 * level.
 */
export function environmentFilterFor(
  config: Config,
  mentions: VariableMention[],
  { withholds }: ConfigDocument,
): (target: ServerTarget) => ServerTarget {
  const { mcpServers, servers = mcpServers ?? {}, store, http, inheritEnv } = config;
  const namedUnder = (matches: (path: VariableMention["path"]) => boolean): string[] =>
    mentions.filter(({ path }) => matches(path)).map(({ name }) => name);
  // An owner's `settings` are searched for the values of secret variables too, since a JS module has no
  // `${…}`.
  const ofServers = Object.entries(servers).map(
    ([server, settings]): SecretOwner => ({
      server,
      settings,
      variables: namedUnder(
        ([key, name, field]) =>
          (key === "mcpServers" || key === "servers") && name === server && !PATH_KEYS.includes(field),
      ),
    }),
  );
  const ofProxy: SecretOwner = {
    settings: [store, http],
    variables: [
      ...namedUnder(([key, field]) => key === "store" || (key === "http" && field === "token")),
      ...(store?.s3 && !store.s3.client?.credentials ? AWS_CREDENTIAL_VARIABLES : []),
    ],
  };
  const withoutOthersSecrets = secretFilterFor([...ofServers, ofProxy]);
  return (given) => {
    if (!("command" in given) || (given.inheritEnv ?? inheritEnv)) return given;
    const target = withoutOthersSecrets(given);
    return withholds
      ? withoutInherited(target, (name, value) => withholds(target.name, name, value))
      : target;
  };
}
