import { type Middleware, pipeline, type Tool } from "@toolpipe/core";

/** The tools as a stage lists them. */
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
