// Builds the pipeline of `forHost`. It has one stage for each slot, which is a position in the order of
// stages.ts. What runs in a slot depends on the request's reader: a host's model, a script or an unknown
// client.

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
import { SLOTS, stagesFor } from "./stages.js";

export interface ForHostOptions {
  /** Where cut results and offloaded media are stored. By default, a new `memoryStore()`. */
  store?: Store;
  /**
   * Shrinks or converts an image that a host would refuse: pass `resize` from `@toolpipe/media-gate/sharp`.
   * Without it, such an image is offloaded to the store and leaves a note.
   */
  resize?: MediaGateOptions["resize"];
  /** Profiles of further hosts, by name. Under a built-in profile's name, the traits that override it. */
  profiles?: Record<string, HostProfile>;
  /**
   * `true` lists a tool under an alias if the host's provider may refuse its name, and `false` never uses
   * aliases. By default, only a name that the host itself refuses gets an alias, because the host's rules
   * that allow or deny a tool by name don't apply to its alias. The profile `"generic"` has aliases by
   * default.
   */
  aliases?: boolean;
  /**
   * How long a tool may stay silent before its call is cancelled, in milliseconds. One hour by default.
   * Applies only on a host whose profile has `callTimeoutMs`.
   */
  giveUpAfterMs?: number;
}

const optionRules = {
  store: storeRule,
  resize: mediaDescription.options.resize as Rule,
  profiles: profilesRule,
  aliases: rules.boolean,
  giveUpAfterMs: keepAliveDescription.options.giveUpAfterMs as Rule,
};

/** This middleware's name and option rules, for validating a configuration. */
export const description: MiddlewareDescription = { name: "hosts", options: optionRules };

/**
 * A made-up profile that needs a stage in every slot, with every hook. The pipeline reads which hooks a stage
 * has before any request, so these stages declare the hooks when the host isn't known yet.
 */
const ALL_HOOKS: HostProfile = { textOnly: true, rejectsDraft07: true, listing: {}, callTimeoutMs: 60_000 };

/**
 * Makes a pipeline that gives each host tool listings and results in a form that it can read. Put it
 * outermost.
 *
 * `name` is a profile's name, or `"generic"` for a form that any host can give to a model. Without it, the
 * host is recognised by the `clientInfo` of each connection or request, and listings lose a public
 * `cacheScope`. Before protocol version 2026-07-28 a stateless server never learns the client's name, so it
 * needs `name`.
 *
 * An unrecognised client may be a program. Its results are only repaired and kept under the 10 MiB at which
 * SDK clients hang up, and structured content with no text beside it is added as text. A call from a script
 * that the model has written gets the result as the server sent it, repaired if it is invalid.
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
  const allProfiles = profilesWith(profiles);
  if (aliases !== undefined)
    for (const [key, profile] of allProfiles) allProfiles.set(key, withAliases(profile, aliases));
  if (name !== undefined) check("forHost", "the first argument", name, oneOf(...allProfiles.keys()));
  // Build the stages of each user profile once, so that limits which `budget` refuses throw here and not in a
  // call.
  for (const key of Object.keys(profiles))
    stagesFor({ traits: allProfiles.get(key), isScript: false }, { store });

  const stagesOfRequest = perReader(
    name,
    allProfiles,
    (reader) => stagesFor(reader, { store, resize, giveUpAfterMs }),
    warnOfNamelessClient,
  );
  // `reader` is cleared because `"either"` leaves out a `listTools` hook that some requests still need.
  const traits = name === undefined ? ALL_HOOKS : { ...allProfiles.get(name), reader: undefined };
  const withAllHooks = stagesFor({ traits, isScript: false }, { store });
  // Each slot gets one stage, which forwards every hook to the stage that this request's reader has in that
  // slot.
  const stages = SLOTS.map((slot) => {
    const defaultStage = withAllHooks[slot];
    return (
      defaultStage &&
      forward([defaultStage], (context, hook, input) => {
        if (hook !== "readResource") return stagesOfRequest(context)[slot];
        // All readers share one store, so any reader's stage can serve a resource from it. Only the budget
        // stage's response depends on the reader.
        const isStored = slot === "budget" && parseStoreUri((input as ReadResourceParams).uri);
        return (isStored && stagesOfRequest(context).budget) || defaultStage;
      })
    );
  });
  return pipeline(stages, { phase: "fit" });
}

/**
 * Applies the option `aliases`: adds the profile's `toolAliases` to its listing rules, or removes all rules
 * on tool names.
 */
function withAliases(profile: HostProfile, useAliases: boolean): HostProfile {
  const { listing, toolAliases } = profile;
  if (useAliases) return { ...profile, listing: toolAliases ? { ...toolAliases, ...listing } : listing };
  return { ...profile, listing: listing && { ...listing, toolNames: undefined, maxToolName: undefined } };
}

function warnOfNamelessClient(): void {
  warnOnce(
    "forHost() can't tell which host is calling, so results are only repaired. Before protocol version " +
      "2026-07-28 a client gives its name only in the handshake, which a stateless server doesn't keep. Serve with " +
      'sessions, or name the host: forHost("claude-code"), or forHost("generic") for a form that any model can read.',
  );
}
