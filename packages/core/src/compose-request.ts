import { StageContext, UNKNOWN_CALL } from "./context.js";
import type { Exchange } from "./exchange.js";
import { badReturn } from "./failure.js";
import { Hop } from "./hop.js";
import type { Awaitable, RequestContext } from "./middleware.js";
import { INTERNAL_ERROR, RpcError } from "./rpc-error.js";

type Fields = Record<string, unknown>;
type Hook = (
  params: Fields,
  next: (params: Fields) => Promise<Fields>,
  context: RequestContext,
) => Awaitable<Fields>;

/**
 * Runs a listing or a read through the stages from `first` inward. Their answers have no error form, so a
 * stage that fails gives a JSON-RPC error.
 */
export async function runRequest(
  exchange: Exchange,
  hookName: "listTools" | "readResource",
  params: Fields,
  handler: (params: Fields) => Promise<Fields>,
  first = 0,
): Promise<Fields> {
  const hop = new Hop<Fields, Fields>(params);

  function enter(index: number, params: Fields): Promise<Fields> {
    return exchange.ended ? exchange.refuse() : exchange.track(step(index, params));
  }

  async function step(index: number, params: Fields): Promise<Fields> {
    const stage = exchange.stages[index];
    if (!stage) {
      const answer = await handler(hop.inward(params)).catch((error: unknown) => {
        throw exchange.fromInside(error);
      });
      return hop.receive(answer);
    }
    const hook = stage.middleware[hookName] as Hook | undefined;
    if (!hook) return step(index + 1, params);
    try {
      const context = new StageContext(exchange, index, UNKNOWN_CALL);
      const answer = await hook.call(stage.middleware, params, (inner) => enter(index + 1, inner), context);
      const fault = badReturn(hookName, answer, params);
      if (fault) throw fault;
      return answer;
    } catch (error) {
      if (exchange.letsThrough(error)) throw error;
      stage.reportError(error);
      throw new RpcError(INTERNAL_ERROR, `The middleware "${stage.middleware.name}" failed in ${hookName}`);
    }
  }

  return hop.outward(await enter(first, hop.params));
}
