import type { OwnTool, ToolSpec } from "../../contract/mod.ts";

/** As the model is shown it. Providers want a schema to say that it is of an object, and to have `properties`. */
export function ownSpec({ name, description, parameters: { $schema: _, ...parameters } }: OwnTool): ToolSpec {
  return { name, description, parameters: { properties: {}, ...parameters, type: "object" } };
}
