import { dirname, join } from "node:path";
import type { Arguments, NewSession } from "../src/contract/mod.ts";
import type { Server } from "./server.ts";

/** Input that is made to stall the server or fill its memory. */
export interface HostileCase {
  name: string;
  /** Added to config.toml. */
  config?: string;
  sandbox?: "required";
  /** The files of the workspace. */
  files?(): Record<string, string>;
  /** Does the damage, and says how it ended. `site` is a URL on loopback that serves `page`. */
  run(server: Server, site: string): Promise<string>;
  page?(): string;
  /** What `run` must say, so that a case that has stopped doing its work is noticed. */
  expected: RegExp;
}

export function writeFiles(folder: string, files: Record<string, string>): void {
  for (const [name, text] of Object.entries(files)) {
    Deno.mkdirSync(dirname(join(folder, name)), { recursive: true });
    Deno.writeTextFileSync(join(folder, name), text);
  }
}

/** Has a scripted model make these calls of one tool in one reply. Gives the result of the last. */
export function callTool(server: Server, name: string, ...each: Arguments[]): Promise<string> {
  return callToolIn(server, {}, name, each);
}

/** `callTool` in a session with these settings. */
export async function callToolIn(
  server: Server,
  session: NewSession,
  name: string,
  each: Arguments[],
): Promise<string> {
  const { id } = await server.client.createSession({
    ...session,
    approval_mode: "bypass-approvals",
    script: [{ tool_calls: each.map((it) => ({ name, arguments: it })) }, { text: "done" }],
  });
  await server.client.prompt(id, { prompt: "go" });
  let result = "";
  for await (const frame of server.client.follow(id)) {
    if (frame.type === "tool_completed") result = JSON.stringify(frame.data);
    if (frame.type === "turn_completed" || frame.type === "turn_failed") break;
  }
  return result;
}

function times<T>(length: number, make: (at: number) => T): T[] {
  return Array.from({ length }, (_, at) => make(at));
}

const MB = 1024 * 1024;

export const CASES: HostileCase[] = [
  {
    name: "glob",
    files: () => ({ "quarterly_report_final_version_2024.docx": "" }),
    run: (server) => callTool(server, "list_files", { glob: "*(*).pdf" }),
    expected: /takes too long to match/,
  },
  {
    name: "gitignore",
    files: () => ({ ".gitignore": `${"**/*/".repeat(10)}x\n`, [`${"d/".repeat(40)}file`]: "" }),
    run: (server) => callTool(server, "list_files", {}),
    expected: /d\/file/,
  },
  {
    name: "html",
    page: () => "<font>".repeat(2 * MB / 6),
    run: (server, url) => callTool(server, "web_fetch", { url }),
    expected: /could not be turned into text|has no text/,
  },
  {
    name: "commands",
    config: '[rules]\ndeny = ["run_shell(git push*)"]',
    run: (server) => callTool(server, "run_shell", ...times(10, () => ({ command: "$(a ".repeat(24_000) }))),
    expected: /too complex/,
  },
  {
    name: "search",
    files: () => ({ "words.txt": `${"word".repeat(20)}!` }),
    run: (server) => callTool(server, "search_files", { pattern: "^(\\w+\\s*)+$" }),
    expected: /No matches/,
  },
  {
    name: "endless-search",
    files: () => ({ "words.txt": `${"word".repeat(20)}!` }),
    run: (server) => callTool(server, "search_files", { pattern: "^(\\w+\\s*)+\\1$" }),
    expected: /Gave up/,
  },
  {
    name: "edits",
    files: () => ({ "large.txt": times(128, (at) => `line ${at};\n${"some text\n".repeat(6553)}`).join("") }),
    run: (server) => {
      const edits = times(128, (at) => ({ path: "large.txt", old_text: `line ${at};`, new_text: `edited ${at};` }));
      return callTool(server, "edit_file", ...edits);
    },
    expected: /Updated/,
  },
  {
    name: "near-match",
    files: () => ({ "same.txt": "a".repeat(31 * MB) }),
    run: (server) => {
      const old_text = `${"a".repeat(100_000)}b${"a".repeat(100_000)}`;
      return callTool(server, "edit_file", { path: "same.txt", old_text, new_text: "" });
    },
    expected: /was not found/,
  },
  {
    name: "read-lines",
    files: () => ({ "lines.txt": "\n".repeat(31 * MB) }),
    run: (server) => callTool(server, "read_file", { path: "lines.txt", offset: 30_000_000 }),
    expected: /Go on at offset/,
  },
  {
    name: "replace-lines",
    files: () => ({ "lines.txt": "\n".repeat(31 * MB) }),
    run: (server) => callTool(server, "write_file", { path: "lines.txt", content: "a\n".repeat(500_000) }),
    expected: /Updated/,
  },
];
