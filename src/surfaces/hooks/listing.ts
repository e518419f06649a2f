/** Asks an installed agent for its version, and for the hooks that it would run. No model is called. */
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { z } from "zod";
import type { Environment } from "../../config/providers.ts";
import { LIMITS } from "../../contract/limits.ts";
import { oneLine } from "../../support/text.ts";
import { Failure } from "../cli/failure.ts";
import type { Agent } from "./agents.ts";
import { variableAgainstHooks } from "./switches.ts";

export interface Listing {
  /** Those that it runs for every tool. */
  hooks: { event: string; command?: string }[];
  /** What it says that may explain a missing hook. */
  remarks: string[];
}

interface Question {
  args: string[];
  cwd?: string;
  messages?: object[];
}

const STDERR_CHARS = 500;

/** The first thing that `read` makes of a line of the agent's output. Rejects with ENOENT if it is not installed. */
async function firstAnswer<T>(
  agent: Agent,
  env: Environment,
  { args, cwd, messages = [] }: Question,
  read: (line: string) => T | undefined,
): Promise<T> {
  const child = spawn(agent.program, args, { cwd, env });
  await once(child, "spawn");
  const closed = once(child, "close");
  const signal = AbortSignal.timeout(LIMITS.agentReplySeconds * 1000);
  let stderr = "";
  child.stderr.on("data", (chunk) => stderr = (stderr + chunk).slice(-STDERR_CHARS));
  child.stdin.on("error", () => {/* It has ended, and stderr says why. */});
  for (const message of messages) child.stdin.write(`${JSON.stringify(message)}\n`);
  try {
    for await (const line of createInterface({ input: child.stdout, signal })) {
      const answer = read(line);
      if (answer !== undefined) return answer;
    }
    if (!signal.aborted) await Promise.race([closed, once(signal, "abort")]);
  } finally {
    child.kill();
    for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
  }
  const cause = signal.aborted ? `no answer in ${LIMITS.agentReplySeconds} seconds` : oneLine(stderr, STDERR_CHARS);
  throw notKnown(agent, `"${agent.program} ${args[0]}" failed: ${cause || "it said nothing"}`);
}

function notKnown(agent: Agent, cause: string): Failure {
  return new Failure(`${agent.name} may run calls unasked, since it did not tell which hooks it runs. ${cause}`);
}

/** Null if the program is not on the PATH. */
export async function versionOf(agent: Agent, env: Environment): Promise<string | null> {
  try {
    return await firstAnswer(agent, env, { args: ["--version"] }, (line) => /\d+\.\d+\.\d+/.exec(line)?.[0]);
  } catch (error) {
    if (!(error instanceof Error && "code" in error)) throw error;
    if (error.code === "ENOENT") return null;
    throw notKnown(agent, error.message);
  }
}

/** Undefined for a line that is something else. */
function messageIn<T>(line: string, schema: z.ZodType<T>): T | undefined {
  try {
    return schema.parse(JSON.parse(line));
  } catch {
    return undefined;
  }
}

function forEveryTool({ matcher }: { matcher?: string | null }): boolean {
  return !matcher || matcher === "*";
}

const CodexReply = z.object({
  id: z.literal("hooks"),
  error: z.object({ message: z.string() }).optional(),
  result: z.object({
    data: z.array(z.object({
      hooks: z.array(z.object({
        eventName: z.string(),
        command: z.string().nullish(),
        matcher: z.string().nullish(),
        sourcePath: z.string(),
        enabled: z.boolean(),
        trustStatus: z.string(),
      })),
      warnings: z.array(z.string()),
      errors: z.array(z.object({ message: z.string() })),
    })),
  }).optional(),
});

async function listCodex(agent: Agent, env: Environment, cwd: string): Promise<Listing> {
  const messages = [
    { id: "start", method: "initialize", params: { clientInfo: { name: "holdpoint", version: "1" } } },
    { id: "hooks", method: "hooks/list", params: { cwds: [cwd] } },
  ];
  const question = { args: ["app-server"], cwd, messages };
  const { result, error } = await firstAnswer(agent, env, question, (line) => messageIn(line, CodexReply));
  if (!result?.data[0]) throw notKnown(agent, error?.message ?? "Its list is empty.");
  const { hooks, warnings, errors } = result.data[0];
  const running = hooks.filter(({ enabled, trustStatus }) => enabled && ["trusted", "managed"].includes(trustStatus));
  const skipped = hooks.filter((hook) => !running.includes(hook))
    .map(({ sourcePath, enabled }) => `A hook of ${sourcePath} is ${enabled ? "not trusted" : "disabled"}.`);
  const unlisted = "It lists none where features.hooks is off, where an administrator allows only managed hooks, " +
    "or, of a project, where that is not trusted or is a linked worktree.";
  return {
    hooks: running.filter(forEveryTool).map(({ eventName, command }) => ({
      event: eventName.replace(/^./, (first) => first.toUpperCase()),
      command: command ?? undefined,
    })),
    remarks: [...errors.map(({ message }) => message), ...warnings, ...skipped.length > 0 ? skipped : [unlisted]],
  };
}

const ClaudeReply = z.object({
  response: z.object({ request_id: z.string(), error: z.string().optional(), response: z.unknown().optional() }),
});
const ClaudeSettings = z.object({ effective: z.object({ env: z.unknown().optional() }) });
const ClaudeHooks = z.object({
  hooks: z.array(z.object({ event: z.string(), matcher: z.string().optional(), commandText: z.string().optional() })),
  policy: z.record(z.string(), z.unknown()),
  errors: z.array(z.object({ file: z.string().optional(), path: z.string(), message: z.string() })).default([]),
});

const CLAUDE_POLICIES: Record<string, string> = {
  disabledByPolicy: "Its managed settings have disableAllHooks.",
  managedOnly: "It runs only managed hooks, as with allowManagedHooksOnly or disableAllHooks.",
  pluginOnly: "Its managed settings have strictPluginOnlyCustomization.",
  allDisabled: "Its settings have disableAllHooks.",
};

async function listClaude(agent: Agent, env: Environment, cwd: string): Promise<Listing> {
  // Without --bare it would run the folder's own hooks, with no question of trust. With it, it marks every hook as
  // disabled, so `policy` and the variables have to say whether they would be otherwise.
  const args = ["--bare", "-p", "--strict-mcp-config", "--no-session-persistence", "--verbose"];
  args.push("--input-format", "stream-json", "--output-format", "stream-json");
  const subtypes = ["get_settings", "get_hooks_listing"];
  const messages = subtypes.map((subtype) => ({ type: "control_request", request_id: subtype, request: { subtype } }));
  const replies = new Map<string, unknown>();
  await firstAnswer(agent, env, { args, cwd, messages }, (line) => {
    const reply = messageIn(line, ClaudeReply)?.response;
    if (reply?.error) throw notKnown(agent, reply.error);
    if (reply) replies.set(reply.request_id, reply.response);
    return subtypes.every((subtype) => replies.has(subtype)) || undefined;
  });
  const settings = ClaudeSettings.safeParse(replies.get("get_settings")).data;
  const listed = ClaudeHooks.safeParse(replies.get("get_hooks_listing")).data;
  if (!settings || !listed) throw notKnown(agent, "Its answer has a form that Holdpoint does not know.");
  const variable = variableAgainstHooks(settings.effective.env);
  const off = variable
    ? `Its settings set ${variable}.`
    : Object.entries(CLAUDE_POLICIES).find(([name]) => listed.policy[name])?.[1];
  if (off) return { hooks: [], remarks: [off] };
  return {
    hooks: listed.hooks.filter(forEveryTool).map(({ event, commandText }) => ({ event, command: commandText })),
    remarks: listed.errors.map(({ file, path, message }) => `It finds a fault in ${file}: ${path}: ${message}.`),
  };
}

export function listHooks(agent: Agent, env: Environment, folder: string): Promise<Listing> {
  return (agent.id === "codex" ? listCodex : listClaude)(agent, env, folder);
}
