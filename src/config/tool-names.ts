/** The tools that a rule can know more of than their name: ours, and their like in other agents. */

/** Each of our tools, and whether a rule for it can have a pattern. */
const PATTERNS = {
  read_file: true,
  list_files: true,
  search_files: true,
  write_file: true,
  edit_file: true,
  run_shell: true,
  read_process: false,
  stop_process: false,
  ask_user: false,
  request_directory: true,
  request_network_access: true,
  request_tool_install: true,
  web_fetch: true,
  github_create_issue: true,
} as const;

export type BuiltInTool = keyof typeof PATTERNS;

export const BUILT_IN_TOOLS: string[] = Object.keys(PATTERNS);

export const TOOLS_WITH_PATTERNS: string[] = BUILT_IN_TOOLS.filter((name) => PATTERNS[name as BuiltInTool]);

/** The tools of Claude Code and Codex, with the one of ours that does the same. */
export const OTHER_AGENTS_TOOLS: ReadonlyMap<string, BuiltInTool> = new Map([
  ["Bash", "run_shell"],
  ["PowerShell", "run_shell"],
  ["shell", "run_shell"],
  ["shell_command", "run_shell"],
  ["exec_command", "run_shell"],
  ["Write", "write_file"],
  ["Edit", "edit_file"],
  ["MultiEdit", "edit_file"],
  ["NotebookEdit", "edit_file"],
  ["apply_patch", "edit_file"],
  ["Read", "read_file"],
  ["Grep", "search_files"],
  ["Glob", "list_files"],
  ["WebFetch", "web_fetch"],
]);

/** A name without its case and its separators. */
export function squashed(name: string): string {
  return name.normalize("NFKC").toLowerCase().replace(/[^\p{L}\p{N}*]/gu, "");
}

/** The tool of ours that a rule's name also stands for. `edit` may be somebody's own tool, but `bash` hardly is. */
export function toolMeantBy(name: string): BuiltInTool | undefined {
  if (/^(bash|shell)$/i.test(name)) return "run_shell";
  return OTHER_AGENTS_TOOLS.get(name) ??
    BUILT_IN_TOOLS.find((ours) => squashed(ours) === squashed(name)) as BuiltInTool | undefined;
}
