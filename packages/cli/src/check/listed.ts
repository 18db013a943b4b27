import { type Middleware, pipeline, type Tool } from "@toolpipe/core";

/**
 * Returns `tools` as they are listed after passing through one middleware. A dummy result is run through a
 * pipeline, so that an outer stage can ask for the listing.
 */
export async function listedBy(stage: Middleware, tools: Tool[], protocolVersion?: string): Promise<Tool[]> {
  let listed = tools;
  const observer: Middleware = {
    name: "check",
    async result(result, context) {
      listed = await context.listTools();
      return result;
    },
  };
  await pipeline([observer, stage]).transform({ content: [] }, { tools, protocolVersion });
  return listed;
}
