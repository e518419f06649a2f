import { z } from "zod";
import type { Ending } from "../calls/call.ts";
import type { Arguments, Image, Preamble, SandboxState, ToolSpec } from "../contract/mod.ts";
import type { Ask } from "../inbox/ask.ts";
import type { Intent } from "../policy/intent.ts";
import type { Scope } from "../policy/scope.ts";
import type { CallRow, CallRun, FileBinding, FormAnswer, SessionRow } from "../store/rows.ts";
import type { Db } from "../store/schema.ts";
import type { Setup } from "../store/sessions.ts";
import type { AgentsFile } from "./agents-files.ts";
import { argumentsError, plainIssue, unknownFaults } from "./arguments/faults.ts";
import { fitArguments } from "./arguments/fit.ts";
import { outline, portableSchema, type Schema } from "./arguments/schema.ts";
import type { Snapshots } from "./changes/snapshots.ts";
import type { Splice } from "./files/splice.ts";
import type { Supervisor } from "./shell/background/supervisor.ts";

/** How a call ended, and what the model is to be given besides. */
export interface Outcome extends Ending {
  /** Shown to the model after the result. */
  images?: Image[];
  /** Those that hold for what the call read. The model is given each once. */
  agentsFiles?: AgentsFile[];
}

/** The call may or may not have taken effect. A person is asked. */
export const LOST = "lost";
/** The call provably took no effect, or has none. It goes through its checks again, and runs. */
export const AGAIN = "again";

/** The call cannot go on until a person fills in a form. It is parked, and then run with `RunContext.input`. */
export interface InputNeeded {
  ask: Ask;
  /** What the tool needs in order to go on, as plain data. */
  state: unknown;
  /** Whether only this process can go on, since it holds something of the call open. */
  heldInMemory: boolean;
}

export type RunResult = Outcome | InputNeeded | typeof LOST | typeof AGAIN;

/** A reason for which `RunContext.signal` aborts: the turn was cancelled, so stop the call. */
export const CANCEL = "cancel";
/** The other reason: this process is releasing the turn. Stop watching, but leave running whatever can outlive it. */
export const DETACH = "detach";

/** One run of a call, in its session's scope. */
export interface RunContext extends Scope {
  call: Readonly<CallRow>;
  run: CallRun;
  /** Set if this run goes on from one that needed input. */
  input?: { state: unknown; answer: FormAnswer };
  signal: AbortSignal;
  /** Commits live output, together with how many bytes of it have now been sent. */
  output(text: string, streamed: number): Promise<void>;
}

/** What the earlier calls of a reply will do to each file, by real path, with its hashes before and after them. */
export type Overlay = Map<string, { hash: string | null; splices: Splice[]; after: string }>;

export interface Preview {
  binding: FileBinding;
  /** Null if none was asked for. */
  diff: string | null;
}

/**
 * Any method may throw: the message becomes the call's error result. The engine redacts all that a tool returns or
 * throws, so a tool needs the redactor only to cut long text, where half of a secret would no longer be recognised.
 */
export interface Tool<A = unknown, I extends Intent = Intent> {
  name: string;
  /** Whether it asks for more than the session has. The later calls of its reply are judged only once it has ended. */
  widensScope?: boolean;
  spec(): ToolSpec;
  /** Throws a Problem that names the arguments at fault. One that the tool does not know is a fault. */
  parse(args: Arguments): A;
  /** Names a call in one line, where the tool's name says too little. */
  label?(args: Arguments): string;
  /** Must reveal nothing and change nothing: the policy has not been asked yet. */
  intent(args: A, scope: Scope): I | Promise<I>;
  /** For a call on a file: what it would change. Adds the result to `overlay`. */
  preview?(args: A, intent: I, overlay: Overlay, scope: Scope, withDiff: boolean): Promise<Preview>;
  /** Called before the commit that says "started". */
  prepare?(run: CallRun, scope: Scope): void;
  /** For a tool that a worker runs: the commit that says "started" parks the call, and offers it to workers. */
  dispatch?: { idempotent: boolean };
  /** Absent from a tool whose result is the person's answer, or a worker's. */
  run?(args: A, intent: I, context: RunContext): Promise<RunResult>;
  /**
   * Only for a tool that runs commands, which outlive the server: whether a run is still going. Its calls count against
   * the limit on commands.
   */
  isRunning?(run: CallRun, scope: Scope): boolean;
  /** When a run that can end with no server there did so, if that is known. */
  endedAt?(run: CallRun, scope: Scope): number | undefined;
  /** Finds out what became of a run that another process began. Without this, it is lost. */
  recover?(context: RunContext): Promise<RunResult>;
  /** Called once the run's traces are no longer needed. */
  cleanUp?(run: CallRun, scope: Scope): void | Promise<void>;
}

/** The tools of every session. */
export interface Toolbox {
  /** Differs between machines, and between boots of one. */
  readonly bootId: string;
  /** What no tool may touch, so that no workspace may lie in it. */
  readonly closedPaths: string[];
  readonly processes: Supervisor;
  readonly snapshots: Snapshots;
  sandbox(): SandboxState;
  readScope(db: Db, session: Readonly<SessionRow>): Promise<Scope>;
  /** Gives `stored` itself, unless there is none or the MCP servers offer something else. */
  preamble(session: Readonly<SessionRow>, setup: Setup, stored?: Preamble): Promise<Preamble>;
  find(name: string, scope: Scope): Promise<Tool | undefined>;
  runsCommand(name: string): boolean;
  /** Whether a started call is a command that is still running. */
  isRunning(call: CallRow, scope: Scope): boolean;
  /** Frees what is kept in memory for a session, such as its MCP servers. It comes back when next needed. */
  release(sessionId: string): Promise<void>;
  /** Releases a session that has been deleted, and removes its folders. */
  remove(sessionId: string): Promise<void>;
  close(): Promise<void>;
}

type Definition<A, I extends Intent> = Omit<Tool<A, I>, "spec" | "parse"> & {
  description: string;
  schema: z.ZodType<A>;
};

export function defineTool<A, I extends Intent>({ description, schema, ...tool }: Definition<A, I>): Tool<A, I> {
  let spec: ToolSpec | undefined;
  const describe = (): ToolSpec => {
    const parameters = portableSchema(z.toJSONSchema(schema, { io: "input" }) as Schema);
    return spec = { name: tool.name, description, parameters };
  };
  return {
    ...tool,
    spec: () => spec ?? describe(),
    parse(given) {
      const parameters: Schema = (spec ?? describe()).parameters;
      const { args, unknown } = fitArguments({ ...parameters, additionalProperties: false }, given);
      const parsed = schema.safeParse(args, { error: plainIssue });
      if (parsed.success && unknown.length === 0) return parsed.data;
      const others = parsed.error?.issues.map(({ path, message }) => ({ path, why: message })) ?? [];
      throw argumentsError([...unknownFaults(unknown), ...others], `${tool.name} takes ${outline(parameters)}`);
    },
  };
}

export function succeeded(result: string): Outcome {
  return { status: "succeeded", result };
}

/** The `recover` of a tool that changes nothing, or that is safe to repeat. */
export function runAgain(): Promise<typeof AGAIN> {
  return Promise.resolve(AGAIN);
}
