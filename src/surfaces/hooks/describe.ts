import { LIMITS } from "../../contract/limits.ts";
import type { BoundScript, NewRequest } from "../../contract/mod.ts";
import { isCredentialsFile } from "../../support/credentials.ts";
import { decodeStrictly, unlessMissing } from "../../support/files.ts";
import { oneLine } from "../../support/text.ts";
import type { Agent } from "./agents.ts";
import { type HookInput, textOrNone, type ToolCall } from "./input.ts";
import { outlineCall } from "./outline.ts";
import { editedFiles, followLinks } from "./paths.ts";

type Detail = NonNullable<NewRequest["detail"]>;

const TITLE_CHARS = 200;
/** The hook is not told whether a command gets a terminal, so any may. */
const TYPING = "A yes also covers whatever the agent types into this command while it runs.";
const DIFF_MS = 1000;
/** A private key, a URL with a password, or a setting that is named like a secret and has a value like one. */
const CREDENTIAL =
  /PRIVATE KEY-----|:\/\/[^\s:@/]{0,200}:[^\s@/$]{1,200}@|(secret|token|passw(or)?d|key)["']?[ \t]{0,20}[:=][ \t]{0,20}["']?(?=[\w+/=-]{0,200}\d)[\w+/=-]{12}/i;

/** "" for a file that is not there, and null for one that cannot be shown. */
function currentText(path: string): string | null {
  try {
    const info = unlessMissing(() => Deno.statSync(path));
    if (!info) return "";
    return info.isFile && info.size <= LIMITS.fileBytes ? decodeStrictly(Deno.readFileSync(path)) : null;
  } catch {
    return null;
  }
}

/** What Claude Code's Write or Edit would leave in the file; null if that is not certain. */
function textAfter(before: string, { tool, input }: ToolCall): string | null {
  if (tool === "Write") return typeof input.content === "string" ? input.content : null;
  const { old_string: old, new_string: replacement, replace_all: everywhere } = input;
  if (!textOrNone(old) || typeof replacement !== "string") return null;
  const pieces = before.split(old as string);
  const fits = everywhere === true ? pieces.length > 1 : pieces.length === 2;
  return fits ? pieces.join(replacement) : null;
}

/**
 * With no diff, the card shows the arguments in full. A diff has lines that the agent did not send, so none shows
 * credentials.
 */
async function diffOf(path: string, call: ToolCall): Promise<string | undefined> {
  if ([path, followLinks(path)].some(isCredentialsFile)) return undefined;
  const before = currentText(path);
  const after = before === null ? null : textAfter(before, call);
  if (before === null || after === null || before === after) return undefined;
  const { FILE_HEADERS_ONLY, formatPatch, structuredPatch } = await import("diff");
  const patch = structuredPatch(path, path, before, after, undefined, undefined, { context: 3, timeout: DIFF_MS });
  const linesOfFile = patch?.hunks.flatMap(({ lines }) => lines).filter((line) => !line.startsWith("+"));
  if (linesOfFile?.some((line) => CREDENTIAL.test(line))) return undefined;
  return patch && formatPatch(patch, FILE_HEADERS_ONLY);
}

function deedOf(tool: string, { command, path, diff }: Detail): string {
  if (command) return `run ${command}`;
  if (path) return `change ${path}`;
  return diff ? "apply a patch" : `use ${tool}`;
}

/** The approval to file for a call. */
export async function describeCall(
  agent: Agent,
  input: HookInput,
  call: ToolCall,
  scripts: BoundScript[] = [],
): Promise<NewRequest> {
  const outline = outlineCall(agent, input, call);
  const { detail } = outline;
  const [file] = ["Write", "Edit"].includes(call.tool) ? editedFiles(call, input.cwd) : [];
  const diff = file && await diffOf(file, call);
  if (diff && diff.length <= LIMITS.diffChars) detail.diff = diff;
  if (scripts.length > 0) detail.scripts = scripts;
  return {
    ...outline,
    title: oneLine(`${agent.name} wants to ${deedOf(call.tool, detail)}`, TITLE_CHARS),
    ...agent.typesUnasked && detail.command && { body: TYPING },
    thread: `${agent.id}:${input.session}`,
  };
}
