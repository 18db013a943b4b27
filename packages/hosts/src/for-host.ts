import { annotationPreserver } from "@toolpipe/annotation-preserver";
import { type Middleware, type Pipeline, pipeline, type RequestContext, type Store } from "@toolpipe/core";
import { check, checkOptions, globMatcher, isRecord, oneOf, rules, storeRule } from "@toolpipe/core/kit";
import type { MediaGateOptions } from "@toolpipe/media-gate";
import { repair } from "@toolpipe/repair";
import { memoryStore } from "@toolpipe/store";
import { halves, halvesAgain } from "./halves.js";
import { hostBudget } from "./host-budget.js";
import { hostGate } from "./host-gate.js";
import { messageLimit } from "./message-limit.js";
import { plainBlocks } from "./plain-blocks.js";
import { checkProfile, type HostProfile } from "./profile.js";
import { hostProfiles } from "./profiles.js";
import { hostQuirks } from "./quirks.js";

export interface ForHostOptions {
  /** Keeps what doesn't fit. By default a `memoryStore()` of its own. */
  store?: Store;
  /** Shrinks or converts an image that a host would refuse: `resize` from `@toolpipe/media-gate/sharp`. */
  resize?: MediaGateOptions["resize"];
  /** More hosts, by name. Under the name of a known one, the traits that are to differ. */
  profiles?: Record<string, HostProfile>;
}

type Stages = (Middleware | undefined)[];

/**
 * Gives each host a result in the form that it can read. With no name it goes by the caller's `clientInfo`, and
 * a host that it doesn't know gets only what does no harm on any.
 *
 * @example
 * forHost().attach(server);
 */
export function forHost(name?: string, options: ForHostOptions = {}): Pipeline {
  const {
    store = memoryStore(),
    resize,
    profiles = {},
  } = checkOptions("forHost", options, {
    store: storeRule,
    resize: {
      takes: "resize from @toolpipe/media-gate/sharp",
      test: (value) => rules.function.test(value) || isRecord(value),
    },
    profiles: { takes: "an object of profiles by name", test: isRecord },
  });
  for (const [key, profile] of Object.entries(profiles)) checkProfile(key, profile);
  // The user's rows come first, so that they can claim a client from one of ours.
  const names = Object.keys({ ...profiles, ...hostProfiles });
  const profileOf = (key: string): HostProfile => ({ ...hostProfiles[key], ...profiles[key] });
  const [outermost, limit, innermost] = [annotationPreserver(), messageLimit(store), repair()];

  /** Outermost first. A gate's placeholders and links need converting too, so two steps come after each gate. */
  function stagesFor(host?: HostProfile): Stages {
    const [merger, plain] = host ? [halvesAgain(host), plainBlocks(host)] : [];
    return [
      outermost,
      host && hostQuirks(host),
      merger ?? halves({}),
      plain,
      limit,
      host && hostBudget(host, store),
      merger,
      plain,
      host && hostGate(host, store, resize),
      host && halves(host),
      innermost,
    ];
  }

  if (name !== undefined) {
    check("forHost", "the first argument", name, oneOf(...names));
    return pipeline(stagesFor(profileOf(name)).filter((stage) => stage !== undefined));
  }
  const rows = names.map((key) => {
    const profile = profileOf(key);
    const globs = (profile.clients ?? [key]).map((glob) => glob.toLowerCase());
    return { matches: globMatcher(globs), stages: stagesFor(profile) };
  });
  const unknown = stagesFor();
  let latest: { client: unknown; stages: Stages } = { client: undefined, stages: unknown };
  return byCaller([unknown, ...rows.map(({ stages }) => stages)], ({ clientInfo }) => {
    const client = clientInfo?.name;
    if (client !== latest.client) {
      const row = rows.find(({ matches }) => matches(String(client).toLowerCase()));
      latest = { client, stages: row?.stages ?? unknown };
    }
    return latest.stages;
  });
}

/** One pipeline out of several that are laid out alike: each of its stages hands over to the caller's own. */
function byCaller(all: Stages[], choose: (context: RequestContext) => Stages): Pipeline {
  const stages = (all[0] ?? []).flatMap((_, index): Middleware | [] => {
    const variants = all.map((each) => each[index]);
    const some = variants.find((variant) => variant);
    if (!some || variants.every((variant) => variant === some)) return some ?? [];
    const stage: Middleware = {
      name: some.name,
      result: (result, context) => choose(context)[index]?.result?.(result, context) ?? result,
    };
    if (variants.some((variant) => variant?.callTool)) {
      stage.callTool = (call, next, context) =>
        choose(context)[index]?.callTool?.(call, next, context) ?? next(call);
    }
    if (variants.some((variant) => variant?.listTools)) {
      stage.listTools = (params, next, context) =>
        choose(context)[index]?.listTools?.(params, next, context) ?? next(params);
    }
    return stage;
  });
  return pipeline(stages);
}
