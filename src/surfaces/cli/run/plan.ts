import { parseJsonFile, readSettingsFile } from "../../../config/file.ts";
import { readScript } from "../../../config/script.ts";
import { type ApprovalMode, LIMITS, type Script } from "../../../contract/mod.ts";
import { readAtMost } from "../../../support/net/read.ts";
import { decodeStrictly } from "../../../support/files.ts";
import { usage } from "../failure.ts";
import { tell } from "../terminal/output.ts";
import { allowedSites } from "./sites.ts";

export interface RunOptions {
  prompt?: string;
  workspace?: string;
  model?: string;
  scripted?: string;
  approvalMode?: ApprovalMode;
  allow?: string[];
  autoAnswer?: boolean;
  timeoutSeconds: number;
  allowSite?: string[];
  allowSitesFile?: string[];
  isolated?: boolean;
  out?: string;
  server?: string;
  resume?: string;
  json?: boolean;
  outputSchema?: string;
  failOnDenial?: boolean;
}

/** A command line that has been checked, with the files that it names read. */
export interface Plan extends RunOptions {
  script?: Script;
  schema?: Record<string, unknown>;
  sites: string[];
}

const TOO_LONG = `the task is over the limit of ${LIMITS.promptChars} characters.`;

async function readStdin(): Promise<string> {
  if (Deno.stdin.isTerminal()) tell("Type the task, then Ctrl-D on a line of its own.");
  const { bytes, cut } = await readAtMost(Deno.stdin.readable.values({ preventCancel: true }), 4 * LIMITS.promptChars);
  if (cut) throw usage(TOO_LONG);
  try {
    return decodeStrictly(bytes).replaceAll("\r\n", "\n").trimEnd();
  } catch {
    throw usage("the task on stdin is not UTF-8 text.");
  }
}

async function taskOf(words: string[], { prompt, resume }: RunOptions): Promise<string | undefined> {
  if (prompt !== undefined && words.length > 0) {
    throw usage(
      `give the task once, with --prompt or as an argument. Is ${JSON.stringify(words[0])} outside its quotes?`,
    );
  }
  const given = words.length > 0 ? words.join(" ") : prompt;
  if (given === undefined && resume !== undefined) return undefined;
  if (given === undefined) throw usage('there is no task. Give it with --prompt "…", as an argument, or - for stdin.');
  const task = given === "-" ? await readStdin() : given;
  if (!task.trim()) throw usage("the task (--prompt) is empty.");
  if (task.length > LIMITS.promptChars) throw usage(TOO_LONG);
  return task;
}

function readSchema(path: string): Record<string, unknown> {
  if (!path.trim()) throw usage("--output-schema is empty.");
  const text = readSettingsFile(path);
  if (text === null) throw usage(`cannot read --output-schema ${path}: there is no such file`);
  const schema = parseJsonFile(path, text);
  if (schema && typeof schema === "object" && !Array.isArray(schema)) return schema as Record<string, unknown>;
  throw usage(`--output-schema ${path} must hold a JSON Schema, such as {"type": "object"}.`);
}

export async function planRun(words: string[], options: RunOptions): Promise<Plan> {
  for (const flag of ["workspace", "model", "scripted", "out", "server", "resume"] as const) {
    // An unset variable in a script must not fall back to the current folder or the default model.
    if (options[flag]?.trim() === "") throw usage(`--${flag} is empty.`);
  }
  if (options.isolated) {
    if (!options.out) throw usage("--isolated needs --out DIR, the folder for its record.");
    if (!options.model && !options.resume) throw usage("--isolated needs --model, since config.toml is not read.");
    if (options.server) throw usage("--isolated cannot go with --server, which has its own config and secrets.");
  }
  const script = options.scripted === undefined ? undefined : readScript(options.scripted);
  const sites = allowedSites(options.allowSite, options.allowSitesFile);
  const schema = options.outputSchema === undefined ? undefined : readSchema(options.outputSchema);
  return { ...options, schema, script, sites, prompt: await taskOf(words, options) };
}
