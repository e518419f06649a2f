import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { z } from "zod";
import { LIMITS } from "../../contract/mod.ts";
import { REVIEWER } from "../../policy/reviewer.ts";
import { readBlocked } from "../sandbox/blocked.ts";
import { removePlanted } from "../sandbox/planted.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { follow } from "./follow.ts";
import { finalOutput, liveOutput } from "./output.ts";
import { Spool } from "./spool.ts";
import { spawnWrapper } from "./wrapper.ts";
import type { Outcome } from "../../engine/state/calls.ts";
import type { CallRow, Run } from "../../store/rows.ts";
import { ifThere } from "../../support/files.ts";
import { realPathOrSame } from "../real-places.ts";
import { toolsFolder } from "../ask/request-tool-install.ts";
import { AGAIN, CANCEL, defineTool, LOST, type RunContext, type Scope, type Tool } from "../tool.ts";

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

function spoolOf(run: Run, { host, session }: Scope): Spool {
  return new Spool(join(host.folders(session.id).spool, run.id));
}

function approvalOf({ decisions }: Readonly<CallRow>): string {
  const { kind, name } = decisions.at(-1)!.by;
  if (kind === "user") return "approved by the user";
  if (name === REVIEWER) return "approved by the reviewer";
  return name === "grant" ? "approved by the user for this session" : `allowed by rule: ${name}`;
}

async function outcomeOf(spool: Spool, stopped: boolean, context: RunContext): Promise<Outcome | typeof LOST> {
  const { call, host, session, run } = context;
  const warnings = removePlanted(spool.folder);
  const code = spool.exitCode() ?? (stopped ? KILLED : null);
  if (code === null) return LOST;
  const timedOut = spool.timedOut();
  const folders = host.folders(session.id);
  const keepAt = join(folders.output, `${run.id}.txt`);
  const blocked_sites = [...readBlocked(folders.spool)].filter(([, at]) => at >= run.started_at).map(([site]) => site);
  const result = JSON.stringify({
    exit_code: timedOut ? TIMED_OUT : code,
    output: await finalOutput(spool.outputPath, keepAt, host.held),
    approval: approvalOf(call),
    ...warnings.length > 0 && { warnings },
    ...blocked_sites.length > 0 && { blocked_sites, note: BLOCKED },
    ...timedOut && { timed_out: true, note: "The command timed out and was stopped." },
    ...stopped && { note: "The turn was cancelled and the command was stopped." },
  });
  return { status: stopped ? "cancelled" : code === 0 && !timedOut ? "succeeded" : "failed", result };
}

async function collect(spool: Spool, context: RunContext, exited?: Promise<unknown>): Promise<Outcome | typeof LOST> {
  const { signal } = context;
  let { streamed } = context.call;
  const progress = async (): Promise<void> => {
    const live = liveOutput(spool.outputPath, streamed, context.host.held, false);
    if (live) await context.output(live.text, streamed = live.streamed);
  };
  const end = await follow(spool, { exited, signal, cancelled: () => signal.reason === CANCEL, progress });
  const outcome = await outcomeOf(spool, end === "stopped", context);
  if (outcome === LOST) return LOST;
  return { ...outcome, output: liveOutput(spool.outputPath, streamed, context.host.held, true)?.text };
}

function environmentOf({ host, session }: Scope): Record<string, string> {
  const { commandEnv } = host.held;
  const tools = toolsFolder(host);
  return {
    ...commandEnv,
    PATH: join(existsSync(tools) ? realPathOrSame(tools) : tools, "bin") + delimiter +
      (commandEnv.PATH ?? "/usr/bin:/bin"),
    PWD: session.workspace,
    HOLDPOINT_SCRATCH: host.folders(session.id).scratch,
    PAGER: "cat",
    GIT_TERMINAL_PROMPT: "0",
  };
}

export function shellTool(sandbox: Sandbox): Tool {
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
    intent({ command }, { session }) {
      sandbox.insist();
      return { effect: "command" as const, command, cwd: session.workspace };
    },
    prepare: (run, scope) => spoolOf(run, scope).create(),
    tidy: (run, scope) => spoolOf(run, scope).remove(),

    async run({ timeout_seconds = LIMITS.commandSeconds }, { command, cwd }, context) {
      const { host, session, run } = context;
      const spool = spoolOf(run, context);
      const { scratch } = host.folders(session.id);
      Deno.mkdirSync(scratch, { recursive: true, mode: 0o700 });
      const launch = await sandbox.confine(
        {
          argv: [findShell(), "-c", "--", command],
          cwd,
          env: environmentOf(context),
          seconds: Math.max(0.01, Math.min(timeout_seconds, LIMITS.commandSecondsMax)),
        },
        context,
        spool.folder,
      );
      using _proxy = await sandbox.connect(context, spool.folder);
      const outcome = await collect(spool, context, (await spawnWrapper(spool.folder, launch)).exited);
      if (outcome === LOST && spool.forestall()) throw new Error("The command could not be started, and did not run.");
      return outcome;
    },

    async recover(context) {
      const spool = spoolOf(context.run, context);
      // After a reboot, or on another machine, only a recorded status proves anything. A wrapper that is in sight
      // shows that it was neither: the machine has only changed its name, as a laptop does between networks.
      const elsewhere = context.run.boot !== context.host.boot && !spool.wrapperIsRunning();
      if (elsewhere) return await outcomeOf(spool, false, context);
      if (spool.forestall()) return AGAIN;
      // The command's result is worth having even if its network cannot be given back.
      using _proxy = await sandbox.connect(context, spool.folder).catch(() => null);
      return await collect(spool, context);
    },
  });
}
