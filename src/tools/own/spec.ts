import type { OwnTool, ToolSpec } from "../../contract/mod.ts";
import type { Intent } from "../../policy/intent.ts";

/** As the model is shown it. Providers want a schema to say that it is of an object, and to have `properties`. */
export function ownSpec({ name, description, parameters: { $schema: _, ...parameters } }: OwnTool): ToolSpec {
  return { name, description, parameters: { properties: {}, ...parameters, type: "object" } };
}

export function ownIntent(name: string, ungated: boolean): Intent {
  return { effect: "connector", service: "workers", title: `Use ${name}`, ungated };
}
