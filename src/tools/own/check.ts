import { setImmediate } from "node:timers/promises";
import { BUILT_IN_TOOLS } from "../../config/tool-names.ts";
import { FINAL_OUTPUT, invalid, LIMITS, type NewSession, type OwnTool } from "../../contract/mod.ts";
import { compileSchema } from "../../support/json-schema.ts";
import { messageOf } from "../../support/log.ts";
import { nearest } from "../../support/text.ts";
import { intendedName } from "../names.ts";

/** A model's other spelling of a name is taken for that name, so names must differ by more than spelling. */
function whyMisnamed(name: string, earlier: string[]): string | null {
  if (/^mcp[_-]/i.test(name)) return "must not begin with mcp_, which is kept for the tools of MCP servers";
  const builtIn = intendedName(name, [...BUILT_IN_TOOLS, FINAL_OUTPUT]);
  if (builtIn) return `could be taken for the built-in tool ${builtIn}: choose another name`;
  const twin = intendedName(name, earlier);
  return twin ? `could be taken for the earlier tool ${twin}: choose another name` : null;
}

function patternsIn(schema: object): Set<string> {
  const patterns = new Set<string>();
  JSON.stringify(schema, (keyword, value) => {
    if (keyword === "pattern" && typeof value === "string") patterns.add(value);
    return value;
  });
  return patterns;
}

/** Throws why arguments could not be checked against `schema`. */
async function checkSchema(schema: OwnTool["parameters"]): Promise<void> {
  if ((schema.type ?? "object") !== "object") throw new Error('it must have "type": "object"');
  const verdict = compileSchema(schema)({});
  if (verdict.kind === "unchecked") throw new Error(verdict.why);
  // A checker compiles a pattern only when a value meets it, which would be in the middle of a turn.
  for (const pattern of patternsIn(schema)) {
    await setImmediate();
    const verdict = compileSchema({ pattern })("");
    if (verdict.kind === "unchecked") throw new Error(`${verdict.why} (there is no lookaround or backreference)`);
  }
}

/** Throws a 422 that names what is wrong with a new session's `tools` or `builtin_tools`. */
export async function checkSessionTools({ tools, builtin_tools }: NewSession): Promise<void> {
  for (const [at, name] of (builtin_tools ?? []).entries()) {
    if (BUILT_IN_TOOLS.includes(name)) continue;
    throw invalid(`builtin_tools[${at}]`, `there is no built-in tool ${name}. Try ${nearest(name, BUILT_IN_TOOLS)}`);
  }
  if (!tools) return;
  if (JSON.stringify(tools).length > LIMITS.toolListChars) {
    throw invalid("tools", `are over the limit of ${LIMITS.toolListChars} characters in all`);
  }
  const names = tools.map(({ name }) => name);
  for (const [at, { name, parameters }] of tools.entries()) {
    const fault = whyMisnamed(name, names.slice(0, at));
    if (fault) throw invalid(`tools[${at}].name`, `${name} ${fault}`);
    // The work on one schema is bounded, and other requests are served between them.
    await setImmediate();
    await checkSchema(parameters).catch((error) => {
      throw invalid(`tools[${at}].parameters`, `cannot be used as a JSON Schema: ${messageOf(error)}`);
    });
  }
}
