import { join } from "node:path";
import { z } from "zod";
import type { Secrets } from "../../config/secrets.ts";
import { LIMITS } from "../../contract/mod.ts";
import type { Scope } from "../../policy/scope.ts";
import type { CallRun } from "../../store/rows.ts";
import { unlessMissing } from "../../support/files.ts";
import type { Log } from "../../support/log.ts";
import { freeBytes } from "../../support/resources.ts";
import type { Sandbox } from "../sandbox/sandbox.ts";
import { AGAIN, defineTool, LOST, type Tool } from "../tool.ts";
import { Collector } from "./collect.ts";
import { commandEnvironment } from "./environment.ts";
import { outputAllowance } from "./room.ts";
import { Spool } from "./spool.ts";
import { spawnWrapper } from "./wrapper.ts";

const SANDBOX = " It may run in a sandbox, where only the granted folders and $HOLDPOINT_SCRATCH keep what is " +
  "written, /tmp and localhost are the call's own, .git/config and .git/hooks are read-only, and only granted sites " +
  "can be reached, over HTTP or HTTPS.";

let shell: string | undefined;

function findShell(): string {
  return shell ??= ["/bin/bash", "/usr/bin/bash"].find((path) => unlessMissing(() => Deno.statSync(path))) ?? "/bin/sh";
}

function spoolOf(run: CallRun, { folders }: Scope): Spool {
  return new Spool(join(folders.spool, run.id));
}

/** A command whose result would have nowhere to go is not started. */
function prepareSpool(spool: Spool): void {
  spool.create();
  if (freeBytes(spool.folder) < 4 * LIMITS.assuredOutputBytes) {
    spool.remove();
    throw new Error("the disk that holds Holdpoint's state folder is full. Tell the user.");
  }
  spool.reserveRoom();
}

interface ShellOptions {
  sandbox: Sandbox;
  secrets: Secrets;
  bootId: string;
  /** Where installed programs are kept. */
  toolsFolder: string;
  log: Log;
}

export function runShell({ sandbox, secrets, bootId, toolsFolder, log }: ShellOptions): Tool {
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
        ).describe("To work in another folder, begin with cd"),
      timeout_seconds: z.number().positive().optional()
        .describe(`Default ${LIMITS.commandSeconds}, at most ${LIMITS.commandSecondsMax}`),
    }),
    label: ({ command }) => String(command),
    intent({ command }, { workspace }) {
      sandbox.checkRequirement();
      return { effect: "command" as const, command, cwd: workspace };
    },
    prepare: (run, scope) => prepareSpool(spoolOf(run, scope)),
    isRunning: (run, scope) => spoolOf(run, scope).wrapperIsRunning(),
    cleanUp: (run, scope) => spoolOf(run, scope).remove(),

    async run({ timeout_seconds = LIMITS.commandSeconds }, { command, cwd }, context) {
      const spool = spoolOf(context.run, context);
      const collector = new Collector(spool, context, secrets, log);
      const { patiently } = collector;
      Deno.mkdirSync(context.folders.scratch, { recursive: true, mode: 0o700 });
      const unconfined = {
        argv: [findShell(), "-c", "--", command],
        cwd,
        env: commandEnvironment(secrets.commandEnv, context, toolsFolder),
        seconds: Math.max(0.01, Math.min(timeout_seconds, LIMITS.commandSecondsMax)),
      };
      const launch = await patiently(() => sandbox.confine(unconfined, context, spool.folder));
      using _proxy = await patiently(() => sandbox.connect(context, spool.folder));
      using allowance = outputAllowance(spool.folder);
      const outcome = await collector.collect((await spawnWrapper(spool.folder, launch, allowance.bytes)).exited);
      if (outcome === LOST && await patiently(() => spool.preventStart()).catch(() => false)) {
        throw new Error("The command could not be started, and did not run.");
      }
      return outcome;
    },

    async recover(context) {
      const spool = spoolOf(context.run, context);
      const collector = new Collector(spool, context, secrets, log);
      const { patiently } = collector;
      // After a reboot, or on another machine, only a recorded status proves anything. A wrapper that is in sight
      // shows that it was neither: the machine has only changed its name, as a laptop does between networks.
      const elsewhere = context.run.boot !== bootId && !await patiently(() => spool.wrapperIsRunning());
      if (elsewhere) return await collector.result();
      if (await patiently(() => spool.preventStart())) return AGAIN;
      // The command's result is worth having even if its network cannot be given back.
      using _proxy = await patiently(() => sandbox.connect(context, spool.folder)).catch(() => null);
      return await collector.collect();
    },
  });
}
