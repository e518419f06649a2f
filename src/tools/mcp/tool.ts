// @ts-types="@modelcontextprotocol/sdk/types"
import type { CallToolResult, Tool as Offered } from "@modelcontextprotocol/sdk/types.js";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/sdk/validation/ajv";
import { type Arguments, invalid, LIMITS } from "../../contract/mod.ts";
import { sha256 } from "../../support/ids.ts";
import { messageOf } from "../../support/log.ts";
import { headAndTail } from "../../support/text.ts";
import { argumentsError, unknownFaults } from "../arguments/faults.ts";
import { fitArguments } from "../arguments/fit.ts";
import type { Schema } from "../arguments/schema.ts";
import { DETACH, LOST, type Tool } from "../tool.ts";

/** The longest name that every provider takes. */
const NAME_CHARS = 64;
const DESCRIPTION_CHARS = 4000;

export interface Provider {
  name: string;
  /** Differs for a server of the same name with other settings. */
  identity: string;
  call(tool: string, args: Arguments, signal: AbortSignal): Promise<CallToolResult>;
  redact(text: string): string;
}

/** A name that providers would refuse is mended, and given a hash so that it stays distinct. */
function nameOf(server: string, tool: string): string {
  const name = `mcp__${server}__${tool}`;
  if (/^[\w-]+$/.test(name) && name.length <= NAME_CHARS) return name;
  return `${name.replace(/[^\w-]/g, "_").slice(0, NAME_CHARS - 7)}_${sha256(tool).slice(0, 6)}`;
}

function textOf({ content, structuredContent }: CallToolResult): string {
  const pieces = content.map((piece) => {
    if (piece.type === "text") return piece.text;
    if (piece.type === "resource_link") return `[${piece.name}: ${piece.uri}]`;
    if (piece.type !== "resource") return `[${piece.mimeType} ${piece.type}, not shown]`;
    return "text" in piece.resource ? piece.resource.text : `[${piece.resource.uri}, not shown]`;
  });
  return pieces.join("\n") || (structuredContent ? JSON.stringify(structuredContent) : "[No output.]");
}

/** What is wrong with `args`. A schema that cannot be compiled leaves the checking to its server. */
function checker({ inputSchema }: Offered): (args: Arguments) => string | undefined {
  try {
    const check = new AjvJsonSchemaValidator().getValidator(inputSchema as never);
    return (args) => check(args).errorMessage?.replace(/\bdata\/?/g, "").trim();
  } catch {
    return () => undefined;
  }
}

/** A server's word that a tool only reads is not taken: each call is gated, and none is repeated by itself. */
export function mcpTool(provider: Provider, offered: Offered): Tool<Arguments> {
  const name = nameOf(provider.name, offered.name);
  const { $schema: _, ...schema } = offered.inputSchema;
  let faultIn: ReturnType<typeof checker> | undefined;
  return {
    name,
    spec: () => ({
      name,
      description: headAndTail(provider.redact(offered.description ?? offered.name), DESCRIPTION_CHARS),
      parameters: { properties: {}, ...schema },
    }),
    parse(given) {
      const { args, unknown } = fitArguments(schema as Schema, given);
      if (unknown[0]) {
        throw argumentsError(
          unknownFaults(unknown),
          `The arguments there are: ${unknown[0].known.join(", ") || "none"}`,
        );
      }
      const fault = (faultIn ??= checker(offered))(args);
      if (fault) throw invalid("arguments", fault);
      return args;
    },
    intent: () => ({
      effect: "connector",
      service: provider.identity,
      title: `Use ${offered.name} of the MCP server ${provider.name}`,
    }),

    async run(args, _intent, { signal }) {
      try {
        const reply = await provider.call(offered.name, args, signal);
        const result = headAndTail(provider.redact(textOf(reply)), LIMITS.resultChars);
        return { status: reply.isError ? "failed" : "succeeded", result };
      } catch (error) {
        if (signal.reason === DETACH) throw error;
        if (signal.aborted) return LOST;
        return { status: "failed", result: `The MCP server ${provider.name} failed: ${messageOf(error)}` };
      }
    },
  };
}
