import type { ProviderSettings } from "../config/providers.ts";
import { LIMITS, type ToolSpec } from "../contract/mod.ts";
import { jsonDepth } from "../support/text.ts";
import { isSchema, portableSchema } from "./portable-schema.ts";

type Api = ProviderSettings["api"];

/** What was done to a tool so that a provider would take the request. */
export interface ToolChange {
  tool: string;
  action: "adapted" | "left out";
  /** A clause, such as "its schema has anyOf at the root". */
  why: string;
}

export interface FittedTools {
  tools: ToolSpec[];
  changes: ToolChange[];
}

const MOST_TOOLS: Record<Api, number> = {
  "openai-chat": 128,
  "openai-responses": Infinity,
  "anthropic": Infinity,
  "google": 512,
};
const TOOL_NAME = /^[A-Za-z_][\w-]{0,63}$/;
const ANTHROPIC_ARGUMENT_NAME = /^[\w.-]{1,64}$/;

/** Why no form of `tool` can join those that are `taken`, or null. */
function whyLeftOut(api: Api, tool: ToolSpec, taken: Map<string, ToolSpec>): string | null {
  if (!TOOL_NAME.test(tool.name)) return "a name must start with a letter, and have at most 64 letters, digits, _ or -";
  if (taken.has(tool.name)) return "another tool has the same name";
  if (taken.size >= MOST_TOOLS[api]) return `the ${api} API takes at most ${MOST_TOOLS[api]} tools`;
  if (jsonDepth(JSON.stringify(tool.parameters)) > LIMITS.jsonDepth) return "its schema is nested too deeply";
  return null;
}

/** Takes the arguments whose names Anthropic refuses out of `schema`, and gives their names. */
function dropRefusedArguments(schema: ToolSpec["parameters"]): string[] {
  const entries = Object.entries(isSchema(schema.properties) ? schema.properties : {});
  schema.properties = Object.fromEntries(entries.filter(([name]) => ANTHROPIC_ARGUMENT_NAME.test(name)));
  return entries.map(([name]) => name).filter((name) => !ANTHROPIC_ARGUMENT_NAME.test(name));
}

function fitEach(api: Api, tools: readonly ToolSpec[]): FittedTools {
  const taken = new Map<string, ToolSpec>();
  const changes: ToolChange[] = [];
  for (const tool of tools) {
    const leaveOut = (why: string): void => void changes.push({ tool: tool.name, action: "left out", why });
    const fault = whyLeftOut(api, tool, taken);
    if (fault) {
      leaveOut(fault);
      continue;
    }
    const { schema, faults } = portableSchema(tool.parameters);
    const dropped = api === "anthropic" ? dropRefusedArguments(schema) : [];
    const needed = dropped.find((name) => Array.isArray(schema.required) && schema.required.includes(name));
    if (needed !== undefined) {
      leaveOut(`the anthropic API refuses the name of its argument ${JSON.stringify(needed)}`);
      continue;
    }
    faults.push(...dropped.map((name) => `an argument named ${JSON.stringify(name)}`));
    if (faults.length > 0) {
      changes.push({ tool: tool.name, action: "adapted", why: `its schema has ${faults.join(", ")}` });
    }
    taken.set(tool.name, { ...tool, parameters: schema });
  }
  return { tools: [...taken.values()], changes };
}

/** Most model calls have the very tools of an earlier one. Each list is remembered under its first tool. */
const remembered = new WeakMap<ToolSpec, { api: Api; tools: readonly ToolSpec[]; fitted: FittedTools }>();

/**
 * `tools` as `api` takes them, with what had to be done. Pure. A provider refuses a whole request for one tool, so each
 * is adapted or left out. Earlier tools win a place over later ones. Only what the model is shown changes: a call's
 * arguments are still checked against the tool's own schema.
 */
export function fitTools(api: Api, tools: readonly ToolSpec[]): Readonly<FittedTools> {
  const last = tools[0] && remembered.get(tools[0]);
  const isSame = last?.api === api && last.tools.length === tools.length &&
    last.tools.every((it, at) => it === tools[at]);
  if (isSame) return last.fitted;
  const fitted = fitEach(api, tools);
  if (tools[0]) remembered.set(tools[0], { api, tools, fitted });
  return fitted;
}

/** One sentence for each kind of change, naming the tools that it was made to. */
export function describeChanges(changes: readonly ToolChange[]): string[] {
  const groups = Map.groupBy(changes, ({ action, why }) => `${action}, because ${why}`);
  return [...groups].map(([what, group]) => `${group.map(({ tool }) => tool).join(", ")}: ${what}.`);
}
