import type { Arguments, OwnTool } from "../../contract/mod.ts";
import { argumentParser } from "../arguments/parser.ts";
import type { Schema } from "../arguments/schema.ts";
import type { Tool } from "../tool.ts";
import { ownIntent, ownSpec } from "./spec.ts";

/** A tool that a session brought with it. It is judged like any other, and then parked for a worker. */
export function ownTool(definition: OwnTool): Tool<Arguments> {
  const { name, approval = "always", idempotent = false } = definition;
  return {
    name,
    dispatch: { idempotent },
    spec: () => ownSpec(definition),
    parse: argumentParser(definition.parameters as Schema, { unchecked: "refuse" }),
    intent: () => ownIntent(name, approval === "never"),
  };
}
