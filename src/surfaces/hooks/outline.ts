import { LIMITS } from "../../contract/limits.ts";
import type { NewRequest } from "../../contract/mod.ts";
import { withNumbersAsText } from "../../support/long-numbers.ts";
import type { Agent } from "./agents.ts";
import { type HookInput, textOrNone, type ToolCall } from "./input.ts";
import { editedFiles, followLinks, realPathRead, withRealPaths } from "./paths.ts";

type Outline = Required<Pick<NewRequest, "tool" | "arguments" | "detail" | "metadata">>;

/** The server cannot follow this machine's links. So the arguments have a path as it was given, and this the real one. */
function detailOf(call: ToolCall, cwd?: string): Outline["detail"] {
  const command = textOrNone(call.input.command);
  if (command && call.tool === "Bash") return { command, cwd };
  if (command && call.tool === "apply_patch") {
    // Codex's patches mark their lines as a diff does. Of one that is too long, the lines that name files are enough.
    const diff = withRealPaths(command, cwd);
    return { diff: diff.length <= LIMITS.diffChars ? diff : diff.match(/^[ \t]*\*\*\* .*$/gm)?.join("\n") };
  }
  const [path] = editedFiles(call, cwd);
  return path ? { path: followLinks(path) } : {};
}

/** As much of a call as the policy judges. No file is read for it. */
export function outlineCall(agent: Agent, { session, cwd }: HookInput, call: ToolCall): Outline {
  // A path in `detail` would be judged as a write.
  const read = realPathRead(call, cwd);
  return {
    tool: call.tool,
    arguments: { ...withNumbersAsText(call.input), ...read && { paths: [read] } },
    detail: detailOf(call, cwd),
    metadata: { agent: agent.id, session_id: session, cwd },
  };
}
