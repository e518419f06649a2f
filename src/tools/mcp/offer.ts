import { LIMITS, type ToolSpec } from "../../contract/mod.ts";
import { sha256 } from "../../support/ids.ts";
import { headAndTail, jsonDepth, oneLine } from "../../support/text.ts";
import type { ToolDefinition } from "./client.ts";
import type { Listing } from "./connection.ts";

/** The longest name that every provider takes. */
const NAME_CHARS = 64;
const DESCRIPTION_CHARS = 4000;

export interface OfferedTool {
  definition: ToolDefinition;
  /** As the model is shown it. */
  spec: ToolSpec;
}

/** What is taken from a server's listing. */
export interface Offer {
  tools: OfferedTool[];
  instructions: string;
  /** A sentence for each tool that was adapted or left out. */
  notes: string[];
}

type Redact = (text: string) => string;

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** A name that providers would refuse is mended, and given a hash so that it stays distinct. */
export function safeName(prefix: string, tool: string): string {
  const name = prefix + tool;
  if (/^[\w-]+$/.test(name) && name.length <= NAME_CHARS) return name;
  return `${name.replace(/[^\w-]/g, "_").slice(0, NAME_CHARS - 7)}_${sha256(tool).slice(0, 6)}`;
}

/** A tool's input schema as JSON, or an error that says why it cannot be offered. */
function schemaJson(schema: unknown): string {
  if (!isObject(schema) || ![schema.type ?? "object"].flat().includes("object")) {
    throw new Error("its input schema does not describe an object");
  }
  const tooDeep = new Error(`its input schema nests more than ${LIMITS.jsonDepth} deep`);
  let json: string;
  try {
    json = JSON.stringify({ ...schema, type: "object" });
  } catch {
    throw tooDeep;
  }
  if (json.length > LIMITS.schemaChars) throw new Error(`its input schema is over ${LIMITS.schemaChars} characters`);
  if (jsonDepth(json) > LIMITS.jsonDepth) throw tooDeep;
  return json;
}

/** One entry of the list as a tool, with how it had to be changed. Throws why it cannot be one. */
function readTool(server: string, entry: unknown, redact: Redact): OfferedTool & { changes: string[] } {
  if (!isObject(entry) || typeof entry.name !== "string" || !entry.name) throw new Error("it has no name");
  if (isObject(entry.execution) && entry.execution.taskSupport === "required") {
    throw new Error("it can only be run as an MCP task");
  }
  const json = schemaJson(entry.inputSchema ?? {});
  const redactStrings = (_: string, value: unknown): unknown => typeof value === "string" ? redact(value) : value;
  const { $schema: _, ...shown } = JSON.parse(json, redact(json) === json ? undefined : redactStrings);
  const name = safeName(`mcp__${server}__`, entry.name);
  const description = redact(typeof entry.description === "string" ? entry.description : entry.name);

  const changes: string[] = [];
  if (name !== `mcp__${server}__${entry.name}`) changes.push(`providers would refuse its name, so it is ${name}`);
  if (!isObject(entry.inputSchema) || entry.inputSchema.type !== "object") {
    changes.push("its input schema was given the type object");
  }
  if (description.length > DESCRIPTION_CHARS) changes.push(`its description is cut to ${DESCRIPTION_CHARS} characters`);
  return {
    definition: {
      ...entry,
      name: entry.name,
      inputSchema: JSON.parse(json),
      annotations: isObject(entry.annotations) ? entry.annotations : undefined,
    },
    spec: { name, description: headAndTail(description, DESCRIPTION_CHARS), parameters: { properties: {}, ...shown } },
    changes,
  };
}

function labelOf(entry: unknown, index: number, redact: Redact): string {
  const name = isObject(entry) && typeof entry.name === "string" && entry.name;
  return name ? oneLine(redact(name), 100) : `Tool ${index + 1}`;
}

/** Reads each tool by itself, so that an odd one costs no other. */
export function readOffer(server: string, listing: Listing, redact: Redact): Offer {
  const tools = new Map<string, OfferedTool>();
  const notes: string[] = [];
  let room = LIMITS.toolListChars;
  for (const [index, entry] of listing.tools.slice(0, LIMITS.mcpTools).entries()) {
    const label = labelOf(entry, index, redact);
    const noRoom = `the server's tools are over ${LIMITS.toolListChars} characters in all`;
    try {
      if (room < 0) throw new Error(noRoom);
      const { changes, ...tool } = readTool(server, entry, redact);
      if (tools.has(tool.spec.name)) throw new Error("an earlier tool has the same name");
      room -= JSON.stringify(tool.spec).length;
      if (room < 0) throw new Error(noRoom);
      tools.set(tool.spec.name, tool);
      if (changes.length > 0) notes.push(`${label} is adapted: ${changes.join("; ")}.`);
    } catch (error) {
      notes.push(`${label} is left out: ${(error as Error).message}.`);
    }
  }
  const beyond = listing.tools.slice(LIMITS.mcpTools, 2 * LIMITS.mcpTools)
    .map((entry, index) => labelOf(entry, LIMITS.mcpTools + index, redact));
  if (listing.cut || listing.tools.length > 2 * LIMITS.mcpTools) beyond.push("The rest of its list");
  if (beyond.length > 0) {
    notes.push(`${beyond.join(", ")}: left out, because at most ${LIMITS.mcpTools} tools are read from one server.`);
  }
  const instructions = headAndTail(redact(listing.instructions ?? "").trim(), LIMITS.mcpInstructionsChars);
  return { tools: [...tools.values()], instructions, notes };
}
