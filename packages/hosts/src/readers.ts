// Works out who reads the result of a call: which host, and whether its model or a script. The host's name
// isn't enough, because some models write a script that calls the tools, and read only what the script
// prints.

import type { Context, RequestContext } from "@toolpipe/core";
import { tryOr } from "@toolpipe/core/internal";
import { isRecord } from "@toolpipe/core/kit";
import type { HostProfile } from "./profile.js";
import { hostProfiles } from "./profiles.js";
import { profilesWith, recogniser } from "./recognise.js";

const CODEX = hostProfiles["codex-cli"] as HostProfile;
/** The `_meta` key that Codex CLI puts on each call. Its value has the name of the model. */
const CODEX_TURN_KEY = "x-codex-turn-metadata";
/**
 * Of the models that Codex CLI knows, only this one calls tools directly, without a script. Codex CLI shows
 * it four times as much text as it shows a model that it doesn't know.
 */
const CODEX_DIRECT = { model: "gpt-5.5", maxTextBytes: 48_000 };

/**
 * The prefix of the environment variables of each host that has a code mode. In that mode every call comes
 * from a script, and nothing on the call says so.
 */
const CODE_MODE_PREFIXES = { opencode: "OPENCODE", kilo: "KILO" };

/**
 * The hosts whose code mode is switched on in this process's environment. A stdio server inherits that from
 * its host.
 */
function hostsInCodeMode(): string[] {
  return Object.entries(CODE_MODE_PREFIXES).flatMap(([host, prefix]) => {
    const value = envVariable(`${prefix}_EXPERIMENTAL_CODE_MODE`) ?? envVariable(`${prefix}_EXPERIMENTAL`);
    return /^(?:true|yes|on|y|1)$/.test(value ?? "") ? host : [];
  });
}

/** Reads an environment variable, if the runtime allows it. Deno throws without `--allow-env`. */
function envVariable(name: string): string | undefined {
  const { process } = globalThis as { process?: { env?: Record<string, string | undefined> } };
  return tryOr(() => process?.env?.[name], undefined);
}

/**
 * Who reads a result: a model or a script, on a host with these traits. Without traits, the client may be any
 * program.
 */
export interface HostReader {
  traits: HostProfile | undefined;
  isScript: boolean;
}

/**
 * Bit flags that distinguish the readers on one host. This first one means that Codex CLI has marked the call
 * as a script's.
 */
const MARKED_SCRIPT = 1;
/** The host's code mode is switched on in the environment. */
const CODE_MODE = 2;
/** The call comes from the model in `CODEX_DIRECT`. */
const KNOWN_MODEL = 4;
/** The call came over HTTP from Codex CLI, whose limit on the size of a message applies only on stdio. */
const OVER_HTTP = 8;
/**
 * The host's `reader` is `"either"`, but the pipeline isn't on a server: for example, it is attached to a
 * client.
 */
const IN_PROCESS = 16;

/** Computes a request's flags. This runs for every stage of every call, so it allocates nothing. */
function flagsOf(context: RequestContext, host: HostProfile | undefined, mayBeInCodeMode: boolean): number {
  // An HTTP server was not started by its client, so its environment says nothing about that client.
  if (mayBeInCodeMode && context.side !== "client" && !context.headers) return CODE_MODE;
  const { call } = context as Partial<Context>;
  const turn = call?._meta?.[CODEX_TURN_KEY];
  let flags = host?.reader === "either" && context.side !== "server" ? IN_PROCESS : 0;
  const isCodex = turn !== undefined || host?.maxMessageBytes === CODEX.maxMessageBytes;
  // Reading the headers stops a listing from being cached for all callers, so they are read only for a tool
  // call.
  if (call?.name && isCodex && context.headers) flags += OVER_HTTP;
  if (!isRecord(turn)) return flags;
  // Codex CLI marks a script's call by this prefix of its id.
  if (String(call?._meta?.callId).startsWith("exec-")) return flags + MARKED_SCRIPT;
  return String(turn.model).startsWith(CODEX_DIRECT.model) ? flags + KNOWN_MODEL : flags;
}

/** Adjusts a host's profile for a request's flags, and decides whether the reader is a script. */
function readerWith(flags: number, host: HostProfile | undefined): HostReader {
  let traits = host;
  // An SDK client with a pipeline attached validates each result against its `outputSchema`, so the schemas
  // can't stay listed for scripts.
  if (flags & IN_PROCESS) traits = { ...traits, reader: undefined };
  // The next three are only defaults: a value that the user's profile sets wins.
  if (flags & CODE_MODE) traits = { reader: "script", ...traits };
  if (flags & MARKED_SCRIPT) traits = { maxMessageBytes: CODEX.maxMessageBytes, ...traits };
  if (flags & KNOWN_MODEL && traits?.maxTextBytes === CODEX.maxTextBytes)
    traits = { ...traits, maxTextBytes: CODEX_DIRECT.maxTextBytes };
  if (flags & OVER_HTTP && traits) traits = { ...traits, maxMessageBytes: undefined };
  const isMarked = (flags & MARKED_SCRIPT) > 0 && traits?.reader !== "model";
  return { traits, isScript: isMarked || traits?.reader === "script" };
}

/**
 * Makes a function that finds the reader of a request, and returns `make(reader)`, which is cached for each
 * reader. The host is the profile called `name`, or else the one that matches the client's name. `onNameless`
 * is called when a server has neither.
 */
export function perReader<Value>(
  name: string | undefined,
  profiles: Map<string, HostProfile>,
  make: (reader: HostReader) => Value,
  onNameless?: () => void,
): (context: RequestContext) => Value {
  const recognise = recogniser(profiles);
  const inCodeMode = hostsInCodeMode();
  // Reading the client's name stops a listing from being cached for all callers, so it is read only if it
  // matters.
  const goesByClient = name === undefined || inCodeMode.length > 0;
  const valuesByHost = new Map<HostProfile | undefined, Value[]>();

  function lookUpClient(client: string | undefined) {
    const known = recognise(client);
    const host = profiles.get(name ?? known ?? "");
    const valuesByFlags = valuesByHost.get(host) ?? [];
    valuesByHost.set(host, valuesByFlags);
    return {
      client,
      host,
      valuesByFlags,
      mayBeInCodeMode: known !== undefined && inCodeMode.includes(known),
    };
  }

  // A connection usually has one client, so the latest lookup is cached.
  let latest = lookUpClient(undefined);
  return (context) => {
    const client = goesByClient ? context.clientInfo?.name : undefined;
    if (client !== latest.client) latest = lookUpClient(client);
    if (client === undefined && name === undefined && context.side === "server") onNameless?.();
    const flags = flagsOf(context, latest.host, latest.mayBeInCodeMode);
    latest.valuesByFlags[flags] ??= make(readerWith(flags, latest.host));
    return latest.valuesByFlags[flags];
  };
}

/**
 * Makes a function that says whether a request comes from a script that the model has written, as `forHost`
 * would decide with the same name and profiles. A script is recognised by Codex CLI's mark on the call, by
 * the code mode variables of OpenCode and Kilo on stdio, or by `reader: "script"` in the host's profile.
 *
 * @example
 * const isScript = scriptDetector();
 * when((_, context) => !isScript(context), mediaGate({ mode: "summary" }));
 */
export function scriptDetector(
  name?: string,
  profiles: Record<string, HostProfile> = {},
): (context: RequestContext) => boolean {
  return perReader(name, profilesWith(profiles), ({ isScript }) => isScript);
}
