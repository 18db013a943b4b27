import { annotationPreserver } from "@toolpipe/annotation-preserver";
import { type Middleware, type Pipeline, pipeline, type RequestContext, type Store } from "@toolpipe/core";
import {
  check,
  checkOptions,
  type MiddlewareDescription,
  oneOf,
  type Rule,
  storeRule,
} from "@toolpipe/core/kit";
import type { MediaGateOptions } from "@toolpipe/media-gate";
import { description as mediaDescription, mediaGate } from "@toolpipe/media-gate";
import { plainListing, repair } from "@toolpipe/repair";
import { memoryStore } from "@toolpipe/store";
import { dropsSchemas, halves } from "./halves.js";
import { hostBudget } from "./host-budget.js";
import { hostDocuments, hostMediaGate } from "./host-media.js";
import { mediaOptions } from "./limits.js";
import { plainBlocks } from "./plain-blocks.js";
import { checkProfile, type HostProfile, profilesRule } from "./profile.js";
import { hostQuirks } from "./quirks.js";
import { profilesWith, recogniser } from "./recognise.js";

export interface ForHostOptions {
  /** Keeps what doesn't fit. By default a `memoryStore()` of its own. */
  store?: Store;
  /** Shrinks or converts an image that a host would refuse: `resize` from `@toolpipe/media-gate/sharp`. */
  resize?: MediaGateOptions["resize"];
  /** More hosts, by name. Under the name of a known one, the traits that are to differ. */
  profiles?: Record<string, HostProfile>;
}

const optionRules = {
  store: storeRule,
  resize: mediaDescription.options.resize as Rule,
  profiles: profilesRule,
};

export const description: MiddlewareDescription = { name: "hosts", options: optionRules };

/** A host's stages, outermost first. One that isn't recognised has gaps. */
type Stages = (Middleware | undefined)[];

/**
 * Gives each host listings and results in the form that it can read. With no name it goes by the caller's `clientInfo`, and
 * a client that it doesn't know, which may be a program, gets only what does no harm to any. `"generic"` is the form
 * that any host can give a model.
 *
 * @example
 * forHost().attach(server);
 */
export function forHost(name?: string, options: ForHostOptions = {}): Pipeline {
  const { store = memoryStore(), resize, profiles = {} } = checkOptions("forHost", options, optionRules);
  for (const [key, profile] of Object.entries(profiles)) checkProfile(key, profile);
  const rows = profilesWith(profiles);

  /** A result passes these from the last to the first, each once. */
  const stagesFor = (host?: HostProfile): Stages => [
    host?.listing && plainListing(host.listing),
    host && hostQuirks(host),
    hostBudget(host ?? {}, store),
    host && plainBlocks(host),
    host ? hostMediaGate(host, { store, resize }) : mediaGate({ ...mediaOptions({}), store }),
    host && hostDocuments(host, store),
    halves(host),
    repair({ misfitsAsErrors: host && !!host.checksOutputSchema && !dropsSchemas(host) }),
  ];
  const around = (stages: Stages): Pipeline =>
    pipeline([annotationPreserver(), ...stages.filter((stage) => stage !== undefined)]);

  if (name !== undefined) {
    check("forHost", "the first argument", name, oneOf(...rows.keys()));
    return around(stagesFor(rows.get(name)));
  }
  const recognise = recogniser(rows);
  // A connection meets one host as a rule, so each one's stages are made when it first asks.
  const made = new Map<string | undefined, Stages>();
  let latest: { client: unknown; stages: Stages } | undefined;
  const choose = ({ clientInfo }: RequestContext): Stages => {
    const client = clientInfo?.name;
    if (!latest || client !== latest.client) {
      const host = recognise(client);
      latest = { client, stages: made.get(host) ?? stagesFor(host === undefined ? host : rows.get(host)) };
      made.set(host, latest.stages);
    }
    return latest.stages;
  };
  // A user's profile may have limits that `budget` refuses, which is to be said now.
  for (const key of Object.keys(profiles)) made.set(key, stagesFor(rows.get(key)));
  const withAllHooks = stagesFor({ textOnly: true, rejectsDraft07: true, listing: {} }) as Middleware[];
  return around(withAllHooks.map((stage, index) => byCaller(stage, (context) => choose(context)[index])));
}

/** A stage with the name and the hooks of `model`, which hands over to the caller's own variant of it. */
function byCaller(
  model: Middleware,
  choose: (context: RequestContext) => Middleware | undefined,
): Middleware {
  return {
    name: model.name,
    result: (result, context) => choose(context)?.result?.(result, context) ?? result,
    ...(model.callTool && {
      callTool: (call, next, context) => choose(context)?.callTool?.(call, next, context) ?? next(call),
    }),
    ...(model.listTools && {
      listTools: (params, next, context) =>
        choose(context)?.listTools?.(params, next, context) ?? next(params),
    }),
    // All variants serve the one store.
    readResource: model.readResource,
    servesResources: model.servesResources,
  };
}
