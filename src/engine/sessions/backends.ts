/** What a product's backend may ask of a session, and what its users may send to one. */
import { LIMITS, type NewPrompt, type NewSession, Problem } from "../../contract/mod.ts";
import { timeOfEarlierPrompt } from "../../store/audit.ts";
import type { Change } from "../../store/change.ts";
import { refused } from "./members.ts";

const BUILT_IN_TOOLS = ["ask_user"];
const HOUR_MS = 3_600_000;

/** The settings, with no way to the server's machine. Throws a 403 for one that asks for such a way. */
export function backendsSession(body: NewSession): NewSession {
  const { workspace, allowed_sites, mcp_servers, builtin_tools } = body;
  const why = "a backend's session has only its own tools and ask_user";
  if (workspace) throw refused("workspace", why);
  if (allowed_sites?.length) throw refused("allowed_sites", why);
  if (Object.keys(mcp_servers ?? {}).length > 0) throw refused("mcp_servers", why);
  if (builtin_tools?.some((name) => !BUILT_IN_TOOLS.includes(name))) throw refused("builtin_tools", why);
  return { ...body, workspace: "/", builtin_tools: builtin_tools ?? BUILT_IN_TOOLS };
}

function tooMany(detail: string): Problem {
  return new Problem(429, "too_many_prompts", detail);
}

/** A user spends the operator's money, so their prompts are limited for each session, whichever token they come by. */
export async function checkUsersPrompt(change: Change, { prompt, steer, output_schema }: NewPrompt): Promise<void> {
  if (steer) throw refused("steer", "a session token cannot steer");
  if (output_schema) throw refused("output_schema", "a session token cannot give one");
  if (prompt.length > LIMITS.userPromptChars) {
    const detail = `prompt: is over the limit of ${LIMITS.userPromptChars} characters`;
    throw new Problem(413, "too_large", detail, { field: "prompt" });
  }
  if (change.session.blocked_turns >= LIMITS.userQueuedPrompts) {
    throw tooMany(`${LIMITS.userQueuedPrompts} messages are already waiting. Wait for a reply.`);
  }
  const earlier = await timeOfEarlierPrompt(change.db, change.session.id, LIMITS.userPromptsPerHour);
  if (earlier !== undefined && earlier > change.now - HOUR_MS) {
    throw tooMany(`The limit of ${LIMITS.userPromptsPerHour} messages an hour is reached. Try again later.`);
  }
}
