// `@toolpipe/proxy/kit`: helpers that the `toolpipe` command shares with the proxy, so that they exist once.
export { isLoopback, isSafeAddress } from "./addresses.js";
export { type Discovery, discover, isSameIssuer } from "./auth/discovery.js";
export {
  describeOAuthError,
  endsLogin,
  fetchWithin,
  IssuerError,
  issuerFetch,
  oauthCodeOf,
} from "./auth/issuer.js";
export { LOGIN_SECONDS, LoginError } from "./auth/provider.js";
export { BASIC_VARIABLES, type SecretOwner, secretFilterFor, withoutInherited } from "./child/environment.js";
export { type ServerProcess, startProcess, stopProcess } from "./child/process.js";
export { MESSAGE_BYTES_RANGE } from "./limits.js";
export { logToStderr, messageOf, printable } from "./log.js";
export {
  type CommandTarget,
  HOST_ONLY_KEYS,
  prefixOf,
  type RemoteTarget,
  ServerError,
  type ServerTarget,
  TRANSPORT_NAMES,
  targetsOf,
} from "./targets.js";
export { OwnRequests } from "./upstream/requests.js";
export { within } from "./wait.js";
export { WIRE_FAULTS } from "./wire/faults.js";
export { markDigits, unmarkDigits } from "./wire/marked-digits.js";
