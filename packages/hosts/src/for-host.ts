import {
  type MiddlewareDescription,
  type Pipeline,
  pipeline,
  type ReadResourceParams,
  type Rule,
  type Store,
} from "@toolpipe/core";
import { check, forward, parseStoreUri, warnOnce } from "@toolpipe/core/internal";
import { checkOptions, oneOf, rules, storeRule } from "@toolpipe/core/kit";
import { type MediaGateOptions, description as mediaDescription } from "@toolpipe/media-gate";
import { keepAliveDescription } from "@toolpipe/resilience/keep-alive";
import { memoryStore } from "@toolpipe/store/memory";
import { checkProfile, type HostProfile, profilesRule } from "./profile.js";
import { perReader } from "./readers.js";
import { profilesWith } from "./recognise.js";
import { PLACES, stagesFor } from "./stages.js";

export interface ForHostOptions {
  /** Keeps what doesn't fit. By default a `memoryStore()` of its own. */
  store?: Store;
  /** Shrinks or converts an image that a host would refuse: `resize` from `@toolpipe/media-gate/sharp`. */
  resize?: MediaGateOptions["resize"];
  /** More hosts, by name. Under the name of a known one, the traits that are to differ. */
  profiles?: Record<string, HostProfile>;
  /**
   * `true` lists a tool under an alias where its name may trouble the host's provider, and `false` never does. By default
   * only a name that the host itself refuses gets one, since the host's rules on a tool's name don't hold for its alias.
   */
  aliases?: boolean;
  /** On a host that gives up on slow calls: how long a tool may stay silent before its call is cancelled. One hour. */
  giveUpAfterMs?: number;
}

const optionRules = {
  store: storeRule,
  resize: mediaDescription.options.resize as Rule,
  profiles: profilesRule,
  aliases: rules.boolean,
  giveUpAfterMs: keepAliveDescription.options.giveUpAfterMs as Rule,
};

export const description: MiddlewareDescription = { name: "hosts", options: optionRules };

/** The traits of a host that would need a stage in every place, with every hook. */
const ALL_HOOKS: HostProfile = { textOnly: true, rejectsDraft07: true, listing: {}, callTimeoutMs: 60_000 };

/**
 * Gives each host listings and results in the form that it can read. With no name it goes by the caller's `clientInfo`, and
 * a client that it doesn't know, which may be a program, gets only what does no harm to any. `"generic"` is the form
 * that any host can give a model. A call from a model's script gets the result as the server sent it.
 *
 * @example
 * forHost().attach(server);
 */
export function forHost(name?: string, options: ForHostOptions = {}): Pipeline {
  const {
    store = memoryStore(),
    resize,
    profiles = {},
    aliases,
    giveUpAfterMs,
  } = checkOptions("forHost", options, optionRules);
  for (const [key, profile] of Object.entries(profiles)) checkProfile(key, profile);
  const rows = profilesWith(profiles);
  if (aliases !== undefined) for (const [key, row] of rows) rows.set(key, withAliases(row, aliases));
  if (name !== undefined) check("forHost", "the first argument", name, oneOf(...rows.keys()));
  // A user's profile may have limits that `budget` refuses, which is to be said now.
  for (const key of Object.keys(profiles)) stagesFor({ traits: rows.get(key), isScript: false }, { store });

  const choose = perReader(
    name,
    rows,
    (reader) => stagesFor(reader, { store, resize, giveUpAfterMs }),
    warnOfNamelessClient,
  );
  const traits = name === undefined ? ALL_HOOKS : { ...rows.get(name), reader: undefined };
  const withAllHooks = stagesFor({ traits, isScript: false }, { store });
  const stages = PLACES.map((place) => {
    const candidate = withAllHooks[place];
    return (
      candidate &&
      forward([candidate], (context, hook, input) => {
        if (hook !== "readResource") return choose(context)[place];
        // Every reader's stages serve the one store. Only what a budget gives of it depends on the reader.
        const isStored = place === "budget" && parseStoreUri((input as ReadResourceParams).uri);
        return (isStored && choose(context).budget) || candidate;
      })
    );
  });
  return pipeline(stages, { phase: "fit" });
}

function withAliases(profile: HostProfile, isWanted: boolean): HostProfile {
  const { listing, toolAliases } = profile;
  if (isWanted) return { ...profile, listing: toolAliases ? { ...toolAliases, ...listing } : listing };
  return { ...profile, listing: listing && { ...listing, toolNames: undefined, maxToolName: undefined } };
}

function warnOfNamelessClient(): void {
  warnOnce(
    "forHost() can't tell which host is calling, so results are only repaired. Before protocol version " +
      "2026-07-28 a client gives its name only in the handshake, which a stateless server doesn't keep. Serve with " +
      'sessions, or name the host: forHost("claude-code"), or forHost("generic") for a form that any model can read.',
  );
}
