import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { z } from "zod";
import type { Secrets } from "../../config/secrets.ts";
import { LIMITS } from "../../contract/mod.ts";
import { REVIEWER } from "../../policy/reviewer.ts";
import type { Scope } from "../../policy/scope.ts";
import { readBlocked } from "../sandbox/blocked.ts";
import { removePlanted } from "../sandbox/planted.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { follow } from "./follow.ts";
import { finalOutput, liveOutput } from "./output.ts";
import { Spool } from "./spool.ts";
import { spawnWrapper } from "./wrapper.ts";
import type { CallRow, CallRun } from "../../store/rows.ts";
import { ifThere } from "../../support/files.ts";
import { realPathOrSame } from "../real-paths.ts";
import { AGAIN, CANCEL, defineTool, LOST, type Outcome, type RunContext, type Tool } from "../tool.ts";

const TIMED_OUT = 124;
const KILLED = 137;
const BLOCKED = "The sandbox blocked these sites. If the task needs them, call request_network_access.";
const SANDBOX = " It may run in a sandbox, where only the granted folders and $HOLDPOINT_SCRATCH keep what is " +
  "written, /tmp and localhost are the call's own, .git/config and .git/hooks are read-only, and only granted sites " +
  "can be reached, over HTTP or HTTPS.";

let shell: string | undefined;

function findShell(): string {
  return shell ??= ["/bin/bash", "/usr/bin/bash"].find((path) => ifThere(() => Deno.statSync(path))) ?? "/bin/sh";
}

function spoolOf(run: CallRun, { folders }: Scope): Spool {
  return new Spool(join(folders.spool, run.id));
}

function approvalOf({ decisions }: Readonly<CallRow>): string {
  const { kind, name } = decisions.at(-1)!.by;
  if (kind === "user") return "approved by the user";
  if (name === REVIEWER) return "approved by the reviewer";
  return name === "grant" ? "approved by the user for this session" : `allowed by rule: ${name}`;
}

async function outcomeOf(
  spool: Spool,
  stopped: boolean,
  context: RunContext,
  secrets: Secrets,
): Promise<Outcome | typeof LOST> {
  const { call, folders, run } = context;
  const warnings = removePlanted(spool.folder);
  const code = spool.exitCode() ?? (stopped ? KILLED : null);
  if (code === null) return LOST;
  const timedOut = spool.timedOut();
  const keepAt = join(folders.output, `${run.id}.txt`);
  const blocked_sites = [...readBlocked(folders.spool)].filter(([, at]) => at >= run.started_at).map(([site]) => site);
  const result = JSON.stringify({
    exit_code: timedOut ? TIMED_OUT : code,
    output: await finalOutput(spool.outputPath, keepAt, secrets),
    approval: approvalOf(call),
    ...warnings.length > 0 && { warnings },
    ...blocked_sites.length > 0 && { blocked_sites, note: BLOCKED },
    ...timedOut && { timed_out: true, note: "The command timed out and was stopped." },
    ...stopped && { note: "The turn was cancelled and the command was stopped." },
  });
  return { status: stopped ? "cancelled" : code === 0 && !timedOut ? "succeeded" : "failed", result };
}

async function collect(
  spool: Spool,
  context: RunContext,
  secrets: Secrets,
  exited?: Promise<unknown>,
): Promise<Outcome | typeof LOST> {
  const { signal } = context;
  let { streamed } = context.call;
  const progress = async (): Promise<void> => {
    const live = liveOutput(spool.outputPath, streamed, secrets, false);
    if (live) await context.output(live.text, streamed = live.streamed);
  };
  const end = await follow(spool, { exited, signal, cancelled: () => signal.reason === CANCEL, progress });
  const outcome = await outcomeOf(spool, end === "stopped", context, secrets);
  if (outcome === LOST) return LOST;
  return { ...outcome, output: liveOutput(spool.outputPath, streamed, secrets, true)?.text };
}

function environmentOf({ workspace, folders }: Scope, { commandEnv }: Secrets, tools: string): Record<string, string> {
  return {
    ...commandEnv,
    PATH: join(existsSync(tools) ? realPathOrSame(tools) : tools, "bin") + delimiter +
      (commandEnv.PATH ?? "/usr/bin:/bin"),
    PWD: workspace,
    HOLDPOINT_SCRATCH: folders.scratch,
    PAGER: "cat",
    GIT_TERMINAL_PROMPT: "0",
  };
}

interface ShellOptions {
  sandbox: Sandbox;
  secrets: Secrets;
  bootId: string;
  /** Where installed programs are kept. */
  toolsFolder: string;
}

export function runShell({ sandbox, secrets, bootId, toolsFolder }: ShellOptions): Tool {
  return defineTool({
    name: "run_shell",
    description: "Run a bash command in the workspace, with no input and no terminal. Gives its exit code and its " +
      "output, both streams together. Each call is a new shell, and what it leaves in the background is stopped." +
      SANDBOX,
    schema: z.object({
      command: z.string().regex(/\S/, "is empty").refine((command) => !command.includes("\0"), "must not contain NUL")
        .refine(
          (command) => new TextEncoder().encode(command).length <= LIMITS.commandBytes,
          `is over the limit of ${LIMITS.commandBytes} bytes; put it in a file`,
        ),
      timeout_seconds: z.number().positive().optional()
        .describe(`Default ${LIMITS.commandSeconds}, at most ${LIMITS.commandSecondsMax}`),
    }),
    label: ({ command }) => String(command),
    intent({ command }, { workspace }) {
      sandbox.checkRequirement();
      return { effect: "command" as const, command, cwd: workspace };
    },
    prepare: (run, scope) => spoolOf(run, scope).create(),
    cleanUp: (run, scope) => spoolOf(run, scope).remove(),

    async run({ timeout_seconds = LIMITS.commandSeconds }, { command, cwd }, context) {
      const spool = spoolOf(context.run, context);
      Deno.mkdirSync(context.folders.scratch, { recursive: true, mode: 0o700 });
      const launch = await sandbox.confine(
        {
          argv: [findShell(), "-c", "--", command],
          cwd,
          env: environmentOf(context, secrets, toolsFolder),
          seconds: Math.max(0.01, Math.min(timeout_seconds, LIMITS.commandSecondsMax)),
        },
        context,
        spool.folder,
      );
      using _proxy = await sandbox.connect(context, spool.folder);
      const outcome = await collect(spool, context, secrets, (await spawnWrapper(spool.folder, launch)).exited);
      if (outcome === LOST && spool.preventStart()) {
        throw new Error("The command could not be started, and did not run.");
      }
      return outcome;
    },

    async recover(context) {
      const spool = spoolOf(context.run, context);
      // After a reboot, or on another machine, only a recorded status proves anything. A wrapper that is in sight
      // shows that it was neither: the machine has only changed its name, as a laptop does between networks.
      const elsewhere = context.run.boot !== bootId && !spool.wrapperIsRunning();
      if (elsewhere) return await outcomeOf(spool, false, context, secrets);
      if (spool.preventStart()) return AGAIN;
      // The command's result is worth having even if its network cannot be given back.
      using _proxy = await sandbox.connect(context, spool.folder).catch(() => null);
      return await collect(spool, context, secrets);
    },
  });
}
