/** What a call of somebody else's tool is known to do, so that the rules for our own tools hold for it too. */
import { posix } from "node:path";
import { OTHER_AGENTS_TOOLS, squashed, TOOLS_WITH_PATTERNS } from "../config/tool-names.ts";
import { type Arguments, type AskedCall, LIMITS, siteOf } from "../contract/mod.ts";
import { readLine } from "../support/commands/read-line.ts";
import { pathsIn } from "../support/diff-paths.ts";
import type { Reading } from "./intent.ts";
import { withoutNamespaces } from "./names.ts";

/** What MCP servers of files usually call their other tools. */
const FILE_SERVER_TOOLS = [
  ...["move_file", "copy_file", "delete_file", "create_file", "create_directory"].map((name) => [name, "write_file"]),
  ...["read_text_file", "read_media_file", "read_multiple_files"].map((name) => [name, "read_file"]),
];

const MEANINGS = new Map(
  [...OTHER_AGENTS_TOOLS, ...FILE_SERVER_TOOLS, ...TOOLS_WITH_PATTERNS.map((name) => [name, name])].map((
    [name, ours],
  ) => [squashed(name!), ours!]),
);

/** The tool of ours that does the same as the one with this name, if there is one. */
export function meaningOf(tool: string): string | undefined {
  return withoutNamespaces(tool).map((name) => MEANINGS.get(squashed(name))).find(Boolean);
}

function textsIn(args: Arguments, ...names: string[]): string[] {
  return names.flatMap((name) => args[name]).filter((value) => typeof value === "string");
}

/** Some agents give a command as its words. */
function commandsIn({ command, cmd }: Arguments): string[] {
  const quoted = (word: unknown): string => `'${String(word).replaceAll("'", "'\\''")}'`;
  return [command, cmd].flatMap((it) =>
    Array.isArray(it) ? it.map(quoted).join(" ") : typeof it === "string" ? it : []
  );
}

/** The asker's machine may be any system, and nothing of it can be looked at. */
function pathFrom(cwd: string, given: string): string {
  const [folder, path] = [cwd, given].map((it) => it.replaceAll("\\", "/").replace(/^[A-Za-z]:\//, "/$&")) as [
    string,
    string,
  ];
  return posix.isAbsolute(path) ? posix.normalize(path) : posix.join(folder, path);
}

function fileReadings(
  tools: string[],
  effect: "read" | "write",
  given: string[],
  cwd: string,
  args: Arguments,
): Reading[] {
  const paths = [...new Set(given.map((path) => pathFrom(cwd, path)))];
  if (paths.length > LIMITS.diffPaths) return [{ tools, intent: null, args }];
  return paths.map((path) => ({ tools, intent: { effect, path }, args: { ...args, path: args.path ?? path } }));
}

const PATH_FIELDS = ["path", "paths", "file_path", "notebook_path", "source", "destination"];

function writeReadings(meaning: string | undefined, args: Arguments, detail: Detail, cwd: string): Reading[] {
  const isWriter = meaning === "write_file" || meaning === "edit_file";
  if (!isWriter && detail.path === undefined && detail.diff === undefined) return [];
  const tools = [...new Set([...isWriter ? [meaning] : [], "write_file", "edit_file"])];
  const patches = [detail.diff, ...isWriter ? textsIn(args, "command", "patch", "input") : []];
  const paths = [
    ...textsIn(detail, "path", "paths"),
    ...textsIn(args, ...PATH_FIELDS),
    ...patches.flatMap((it) => pathsIn(it ?? "")),
  ];
  if (paths.length === 0) return detail.diff === undefined ? [] : [{ tools, intent: null, args }];
  return fileReadings(tools, "write", paths, cwd, args);
}

async function commandReadings(
  tool: string,
  meaning: string | undefined,
  args: Arguments,
  detail: Detail,
  cwd: string,
): Promise<Reading[]> {
  const tools = ["run_shell"];
  if (meaning !== "run_shell" && detail.command === undefined) return [];
  const commands = [...new Set([...textsIn(detail, "command"), ...commandsIn(args)])];
  if (commands.length === 0) return [{ tools, intent: null, args }];
  return await Promise.all(commands.map(async (command): Promise<Reading> => {
    const line = await readLine(command);
    // What is plain to bash need not be plain to another shell.
    const plain = tool === "PowerShell" ? null : line.plain;
    return { tools, intent: { effect: "command", command, cwd, line: { ...line, plain } }, args: { ...args, command } };
  }));
}

function fetchReadings(args: Arguments): Reading[] {
  return textsIn(args, "url").map((given) => {
    const url = URL.parse(given.includes("://") ? given : `https://${given}`);
    return { tools: ["web_fetch"], intent: url && { effect: "fetch", url: url.href, site: siteOf(url) }, args };
  });
}

type Detail = NonNullable<AskedCall["detail"]>;

/** Both `detail` and the arguments count, since a person's edit changes only the arguments. `cwd` may be empty. */
export async function readingsOf(tool: string, args: Arguments, detail: Detail, cwd: string): Promise<Reading[]> {
  const meaning = meaningOf(tool);
  const readings = [
    ...await commandReadings(tool, meaning, args, detail, cwd),
    ...writeReadings(meaning, args, detail, cwd),
  ];
  if (meaning === "web_fetch") readings.push(...fetchReadings(args));
  if (meaning === "read_file" || meaning === "search_files" || meaning === "list_files") {
    const tools = meaning === "search_files" ? [meaning, "read_file"] : [meaning];
    const paths = textsIn(args, ...PATH_FIELDS);
    const isOfFolder = paths.length === 0 && meaning !== "read_file" && cwd !== "";
    readings.push(...fileReadings(tools, "read", isOfFolder ? [cwd] : paths, cwd, args));
    // A search for some names is a read of those.
    readings.push(...fileReadings(tools, "read", meaning === "search_files" ? textsIn(args, "glob") : [], cwd, args));
  }
  return readings;
}
