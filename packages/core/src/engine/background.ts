// Lets a stage such as `keepAlive` respond to a call while the tool is still running, and give the outcome to
// a later call. Normally a response ends its request, which cancels the tool and stops the inner stages.

import { ignore } from "../basics/async.js";
import type { Outcome } from "../contract/mcp.js";
import type { Context } from "../contract/middleware.js";
import type { ToolProgress } from "./call-progress.js";
import { internalsOf } from "./context.js";
import type { RequestState } from "./request-state.js";
import type { Stage } from "./stage.js";

/**
 * Returns the background call's outcome, or throws its error, in the later call that collects it. It also
 * copies what is known of the tool's run into that call's state, where outer stages look for it.
 */
export type BackgroundOutcomeCollector = (collecting: Context) => Outcome;

/** Whether the caller has asked for progress. */
export function wantsProgress(context: Context): boolean {
  return internalsOf(context).state?.channel?.progressToken !== undefined;
}

/** The tool's latest progress notification for this call; `undefined` if it has sent none. */
export function toolProgress(context: Context): ToolProgress | undefined {
  return internalsOf(context).state?.channel?.progress.latestFromTool;
}

/**
 * Keeps the tool and the inner stages running until `outcome` settles, even after the caller has had a
 * response. Returns `undefined` where a response always ends the tool's work, as on a stateless HTTP server
 * and under `wrapHandler`.
 */
export function continueInBackground(
  context: Context,
  outcome: Promise<Outcome>,
): Promise<BackgroundOutcomeCollector> | undefined {
  const { state, stage } = internalsOf(context);
  if (!state || state.endsWithAnswer) return undefined;
  state.background = outcome.then(ignore, ignore).then(() => {
    state.background = undefined;
  });
  return outcome.then(
    (value) => makeCollector(state, stage, () => value),
    (error: unknown) =>
      makeCollector(state, stage, (later) => {
        throw later?.markAsInnerError(error) ?? error;
      }),
  );
}

function makeCollector(
  { original, originalError, isOriginalChanged, toolRan, changes = [] }: RequestState,
  stage: Stage | undefined,
  give: (later: RequestState | undefined) => Outcome,
): BackgroundOutcomeCollector {
  // The stage's own changes describe its early response, and not this outcome, so they are left out.
  const inner = changes.filter(({ middleware }) => middleware !== stage?.middleware.name);
  return (collecting) => {
    const { state } = internalsOf(collecting);
    if (state) Object.assign(state, { original, originalError, isOriginalChanged, toolRan });
    for (const change of inner) state?.changes?.push(change);
    return give(state);
  };
}
