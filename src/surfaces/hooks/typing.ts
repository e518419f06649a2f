/** What Codex types into a running command fires no hook. So a shell or an interpreter that waits for that is refused. */
import type { Agent } from "./agents.ts";
import { textOrNone, type ToolCall } from "./input.ts";

/** Most commands name none, and need not wait for the parser to load. */
const MAY_OPEN_PROMPT = /sh\b|\b(su|sudo|SHELL|node|deno|irb|ruby|perl|php)\b|python|pypy|lua|powershell/;

/** Why the call must not run, in words for the model; or null. */
export async function whyNoPrompt(agent: Agent, { tool, input }: ToolCall): Promise<string | null> {
  const command = agent.typesUnasked && tool === "Bash" && textOrNone(input.command);
  if (!command || !MAY_OPEN_PROMPT.test(command)) return null;
  if (!(await import("./prompts.ts")).opensPrompt(command)) return null;
  return "Holdpoint refused this, since it opens a prompt, and nobody would be asked about what is typed there. " +
    "Run each command as a call of its own, and give an interpreter its code as an argument, a file or a here-document.";
}
