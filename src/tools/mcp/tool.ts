import type { Arguments } from "../../contract/mod.ts";
import { messageOf } from "../../support/log.ts";
import { oneLine } from "../../support/text.ts";
import type { Schema } from "../arguments/schema.ts";
import { DETACH, LOST, type Tool } from "../tool.ts";
import { argumentParser } from "../arguments/parser.ts";
import type { RawResult, ToolDefinition } from "./client.ts";
import type { OfferedTool } from "./offer.ts";
import { outcomeOf } from "./result.ts";

export interface Provider {
  name: string;
  /** Differs for a server of the same name with other settings. */
  identity: string;
  call(tool: ToolDefinition, args: Arguments, signal: AbortSignal): Promise<RawResult>;
  redact(text: string): string;
}

/** A server's word that a tool only reads is not taken: each call is gated, and none is repeated by itself. */
export function mcpTool(provider: Provider, { definition, spec }: OfferedTool): Tool<Arguments> {
  const title = `Use ${oneLine(definition.name, 200)} of the MCP server ${provider.name}`;
  return {
    name: spec.name,
    spec: () => spec,
    parse: argumentParser(definition.inputSchema as Schema),
    intent: () => ({ effect: "connector", service: provider.identity, title }),

    async run(args, _intent, { signal }) {
      try {
        return outcomeOf(await provider.call(definition, args, signal), (text) => provider.redact(text));
      } catch (error) {
        if (signal.reason === DETACH) throw error;
        if (signal.aborted) return LOST;
        return { status: "failed", result: `The MCP server ${provider.name} failed: ${messageOf(error)}` };
      }
    },
  };
}
