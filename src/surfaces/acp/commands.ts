/** Slash commands. Holdpoint answers them itself: they start no turn, and the model does not see them. */
import { allChanges, type Client, latestChangingTurn } from "../../client/mod.ts";
import { type Extent, type NewPrompt, Problem } from "../../contract/mod.ts";
import { headAndTail, oneLine } from "../../support/text.ts";
import { fenced, literal } from "./markdown.ts";

const SHOWN_CHARS = 200_000;

interface Command {
  description: string;
  /** Gives Markdown. */
  run(client: Client, sessionId: string): Promise<string>;
}

function extentLines({ note, omitted }: Extent): string[] {
  const left = omitted.map(({ path, reason }) => path === null ? reason : `Left out: ${path}. ${reason}`);
  return [...left, ...note ? [note] : []].map(literal);
}

const COMMANDS = new Map<string, Command>([
  ["changes", {
    description: "Show what this session has changed",
    async run(client, sessionId) {
      const page = await allChanges(client, sessionId);
      const text = page.items.map(({ path, status, diff }) => `${status}: ${path}\n${diff}`).join("\n");
      const shown = text ? fenced(headAndTail(text, SHOWN_CHARS), "diff") : "No file has been changed.";
      return [shown, ...extentLines(page)].join("\n\n");
    },
  }],
  ["undo", {
    description: "Put back the files of the latest turn that changed any",
    async run(client, sessionId) {
      const turn = await latestChangingTurn(client, sessionId);
      if (!turn) return "No turn has changes that can be reverted.";
      const reverted = await client.revert(sessionId, turn.id);
      const paths = reverted.files.map(({ path }) => path).join("\n");
      const heading = literal(`These files are as they were before "${oneLine(turn.prompt, 80)}":`);
      return [heading, fenced(headAndTail(paths, SHOWN_CHARS)), ...extentLines(reverted)].join("\n\n");
    },
  }],
  ["processes", {
    description: "List this session's background processes",
    async run(client, sessionId) {
      const { items } = await client.processes(sessionId);
      const lines = items.map(({ process_id, status, command }) =>
        `${process_id}  ${status}  ${oneLine(command, 200)}`
      );
      return lines.length > 0 ? fenced(lines.join("\n")) : "The session has no background processes.";
    },
  }],
]);

export const AVAILABLE_COMMANDS: { name: string; description: string }[] = [...COMMANDS]
  .map(([name, { description }]) => ({ name, description }));

/** The answer to `prompt`, if it is a command and nothing else; otherwise null. */
export function answerCommand(
  client: Client,
  sessionId: string,
  { prompt, images }: NewPrompt,
): Promise<string> | null {
  const command = prompt.startsWith("/") && !images?.length && COMMANDS.get(prompt.slice(1).trim());
  if (!command) return null;
  return command.run(client, sessionId).catch((error) => {
    if (error instanceof Problem && error.status === 409) return literal(error.message);
    throw error;
  });
}
