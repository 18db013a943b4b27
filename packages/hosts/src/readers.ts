// Who reads the result of one call. A host's name doesn't settle that: its model may call tools from a script.
import type { Context, RequestContext } from "@toolpipe/core";
import { isRecord } from "@toolpipe/core/kit";
import type { HostProfile } from "./profile.js";
import { hostProfiles } from "./profiles.js";

const CODEX = hostProfiles["codex-cli"] as HostProfile;
/** In the `_meta` of each call from Codex CLI, with the name of its model. */
const CODEX_TURN = "x-codex-turn-metadata";
/** Of the models that Codex CLI knows, this one calls tools directly. It is shown four times as much as an unknown one. */
const CODEX_DIRECT = { model: "gpt-5.5", maxTextBytes: 48_000 };

/** The prefix of the variables of each host that has a code mode, in which every call is a script's and has no mark. */
const CODE_MODES = { opencode: "OPENCODE", kilo: "KILO" };

/** The hosts whose code mode is switched on in this process's environment, which a server on stdio has from its host. */
export function hostsInCodeMode(): string[] {
  const env = (globalThis as { process?: { env?: Record<string, string | undefined> } }).process?.env ?? {};
  return Object.entries(CODE_MODES).flatMap(([host, prefix]) => {
    const value = env[`${prefix}_EXPERIMENTAL_CODE_MODE`] ?? env[`${prefix}_EXPERIMENTAL`];
    return /^(?:true|yes|on|y|1)$/.test(value ?? "") ? host : [];
  });
}

/** What sets one reader apart from another on the same host. A reader is the sum of those that hold for it. */
const MARKED_SCRIPT = 1;
const CODE_MODE = 2;
const KNOWN_MODEL = 4;
const OVER_HTTP = 8;
const IN_PROCESS = 16;

/** A model on stdio, as its host's profile describes it. */
export const USUAL_READER = 0;

/** Tells the readers of one host apart, at little cost, since every stage of every call asks. */
export function readerOf(
  context: RequestContext,
  host: HostProfile | undefined,
  mayBeInCodeMode: boolean,
): number {
  // A server on HTTP was not started by its client, so its environment says nothing about that client.
  if (mayBeInCodeMode && context.side !== "client" && !context.headers) return CODE_MODE;
  const { call } = context as Partial<Context>;
  const turn = call?._meta?.[CODEX_TURN];
  let reader = host?.reader === "either" && context.side !== "server" ? IN_PROCESS : USUAL_READER;
  // A listing that has read the headers can't be cached for all, so only a call does.
  if (call?.name && (turn !== undefined || host?.maxMessageBytes) && context.headers) reader += OVER_HTTP;
  if (!isRecord(turn)) return reader;
  if (String(call?._meta?.callId).startsWith("exec-")) return reader + MARKED_SCRIPT;
  return String(turn.model).startsWith(CODEX_DIRECT.model) ? reader + KNOWN_MODEL : reader;
}

/** What a host's profile comes to for one of its readers. */
export function traitsOf(
  host: HostProfile | undefined,
  reader: number,
): { traits?: HostProfile; isScript: boolean } {
  let traits = host;
  // An SDK client that a pipeline is attached to checks each result against its schema, whatever host is named.
  if (reader & IN_PROCESS) traits = { ...traits, reader: undefined };
  if (reader & CODE_MODE) traits = { reader: "script", ...traits };
  if (reader & MARKED_SCRIPT) traits = { maxMessageBytes: CODEX.maxMessageBytes, ...traits };
  if (reader & KNOWN_MODEL && traits?.maxTextBytes === CODEX.maxTextBytes)
    traits = { ...traits, maxTextBytes: CODEX_DIRECT.maxTextBytes };
  if (reader & OVER_HTTP && traits) traits = { ...traits, maxMessageBytes: undefined };
  const isMarked = (reader & MARKED_SCRIPT) > 0 && traits?.reader !== "model";
  return { traits, isScript: isMarked || traits?.reader === "script" };
}
