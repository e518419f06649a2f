import type { Arguments } from "../../contract/mod.ts";
import { messageOf } from "../../support/log.ts";
import { oneLine } from "../../support/text.ts";
import { argumentParser } from "../arguments/parser.ts";
import type { Schema } from "../arguments/schema.ts";
import { DETACH, LOST, type Tool } from "../tool.ts";
import type { ToolDefinition } from "./client.ts";
import { type Provider, runLeg } from "./leg.ts";
import type { OfferedTool } from "./offer.ts";
import { outcomeOf } from "./result.ts";

export interface McpTool extends Tool<Arguments> {
  definition: ToolDefinition;
}

/** A server's word that a tool only reads is not taken: each call is gated, and none is repeated by itself. */
export function mcpTool(provider: Provider, { definition, spec }: OfferedTool): McpTool {
  const title = `Use ${oneLine(definition.name, 200)} of the MCP server ${provider.name}`;
  const { annotations } = definition;
  const fullName = `mcp__${provider.name}__${definition.name}`;
  return {
    name: spec.name,
    definition,
    spec: () => spec,
    parse: argumentParser(definition.inputSchema as Schema),

    intent(args) {
      const intent = { effect: "connector", service: provider.identity, title, annotations } as const;
      // A rule names the tool as its server does, whatever had to be done to that name for the model.
      return fullName === spec.name ? intent : { ...intent, readings: [{ tools: [fullName], args, intent }] };
    },

    async run(args, _intent, { signal, input }) {
      try {
        const result = await runLeg({ provider, definition, args, signal }, input);
        return result !== LOST && "reply" in result ? outcomeOf(result.reply, (text) => provider.redact(text)) : result;
      } catch (error) {
        provider.abandonOpenCalls();
        if (signal.reason === DETACH) throw error;
        if (signal.aborted) return LOST;
        return { status: "failed", result: `The MCP server ${provider.name} failed: ${messageOf(error)}` };
      }
    },
  };
}
