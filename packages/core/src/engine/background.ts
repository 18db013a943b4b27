// A stage may answer a call while the tool is still at work, and give the outcome to a later call. As a rule an answer
// ends its request, which cancels the tool and stops the stages inside.

import { ignore } from "../basics/async.js";
import type { Outcome } from "../contract/mcp.js";
import type { Context } from "../contract/middleware.js";
import type { ToolProgress } from "./call-progress.js";
import { placeOf } from "./context.js";
import type { RequestState } from "./request-state.js";
import type { Stage } from "./stage.js";

/** Gives a later call the outcome, and with it what the stages further out may ask about the tool's run. */
export type Handover = (collecting: Context) => Outcome;

/** Whether the caller has asked for progress. */
export function wantsProgress(context: Context): boolean {
  return placeOf(context).state?.channel?.progressToken !== undefined;
}

export function toolProgress(context: Context): ToolProgress | undefined {
  return placeOf(context).state?.channel?.progress.ofTool;
}

/**
 * Keeps the request open inward until `outcome` has settled, though its caller gets an answer before. Gives `undefined`
 * where the answer would end the tool's work all the same.
 */
export function goOnInBackground(context: Context, outcome: Promise<Outcome>): Promise<Handover> | undefined {
  const { state, stage } = placeOf(context);
  if (!state || state.endsWithAnswer) return undefined;
  state.background = outcome.then(ignore, ignore).then(() => {
    state.background = undefined;
  });
  return outcome.then(
    (value) => handover(state, stage, () => value),
    (error: unknown) =>
      handover(state, stage, (later) => {
        throw later?.fromInside(error) ?? error;
      }),
  );
}

function handover(
  { original, originalError, isOriginalChanged, toolRan, changes = [] }: RequestState,
  stage: Stage | undefined,
  give: (later: RequestState | undefined) => Outcome,
): Handover {
  // What the stage itself has changed is its early answer.
  const inner = changes.filter(({ middleware }) => middleware !== stage?.middleware.name);
  return (collecting) => {
    const { state } = placeOf(collecting);
    if (state) Object.assign(state, { original, originalError, isOriginalChanged, toolRan });
    for (const change of inner) state?.changes?.push(change);
    return give(state);
  };
}
