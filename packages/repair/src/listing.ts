import type { Tool } from "@toolpipe/core";
import { isRecord, mapStrings } from "@toolpipe/core/kit";
import { Draft, type Fields } from "./draft.js";

/** A tool's definition as the peer accepts it, and as its mended results will fit it. */
export function mendTool(tool: Tool, { drop, objectsOnly }: { drop: boolean; objectsOnly: boolean }): Tool {
  const draft = new Draft(tool);
  for (const key of Object.keys(tool)) if (tool[key] === null) draft.set(key, undefined);
  const schema = tool.outputSchema;
  if (drop || !isRecord(schema)) draft.set("outputSchema", undefined);
  else if (objectsOnly && schema.type !== "object") {
    draft.set("outputSchema", needsWrapper(schema) ? wrap(schema) : { ...schema, type: "object" });
  }
  return draft.fields as Tool;
}

/** Whether a peer that takes only objects gets this schema's values as `{ "result": … }`. */
export function needsWrapper(schema: Fields): boolean {
  return schema.type === undefined ? !isRecord(schema.properties) : schema.type !== "object";
}

function wrap({ $schema, ...schema }: Fields): Fields {
  // Pointers start from the root, which moves. With an `$id`, the schema stays a root of its own.
  const moved = mapStrings(schema, (text, _, key) =>
    key === "$ref" && schema.$id === undefined ? text.replace(/^#(?=\/|$)/, "#/properties/result") : text,
  );
  return {
    ...($schema !== undefined && { $schema }),
    type: "object",
    properties: { result: moved },
    required: ["result"],
  };
}
