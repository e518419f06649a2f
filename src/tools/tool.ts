import { z } from "zod";
import type { Secrets } from "../config/secrets.ts";
import type { Settings } from "../config/settings.ts";
import { type Arguments, type Preamble, type SandboxState, type ToolSpec, validate } from "../contract/mod.ts";
import type { Situation } from "../policy/decide.ts";
import type { Intent } from "../policy/intent.ts";
import type { Outcome } from "../engine/state/calls.ts";
import type { Binding, CallRow, Coverage, Run, SessionRow, SetupRow } from "../store/rows.ts";
import { realCredentialPaths, realProgramPaths } from "./real-places.ts";

export interface SessionFolders {
  scratch: string;
  /** Outputs too long for the model. */
  output: string;
  /** The traces of running commands. Closed to tools. */
  spool: string;
}

/** The machine that tools run on. */
export interface Host extends Settings {
  /** Differs between machines, and between boots of one. */
  boot: string;
  held: Secrets;
  /** Real paths that no tool may touch: the state folder and the database. */
  closedPaths: string[];
  /** Real paths, which may not exist yet. */
  folders(sessionId: string): SessionFolders;
  removeFolders(sessionId: string): Promise<void>;
}

/** The session that a call belongs to, and what it may reach. */
export interface Scope {
  host: Host;
  session: Readonly<SessionRow>;
  grants: Coverage[];
}

export function situationOf({ host, session, grants }: Scope): Situation {
  const { scratch, output } = host.folders(session.id);
  return {
    mode: session.approval_mode,
    rules: host.config.rules,
    grants,
    workspace: session.workspace,
    ownFolders: [scratch, output],
    closedPaths: host.closedPaths,
    credentialPaths: realCredentialPaths(),
    programPaths: realProgramPaths(),
  };
}

/** The reasons for which `RunContext.signal` aborts. */
export const CANCEL = "cancel";
/** This process is letting go of the turn. Stop watching, but leave running whatever can outlive it. */
export const DETACH = "detach";

export interface RunContext extends Scope {
  call: Readonly<CallRow>;
  run: Run;
  signal: AbortSignal;
  /** Commits live output, together with how many bytes of it have now been sent. */
  output(text: string, streamed: number): Promise<void>;
}

/** Files as the earlier calls of a reply will leave them, by real path. */
export type Overlay = Map<string, Uint8Array>;

export interface Preview {
  binding: Binding;
  diff(): string;
}

/** The call may or may not have taken effect. A person is asked. */
export const LOST = "lost";
/** The call provably took no effect, or has none. It goes through its checks again, and runs. */
export const AGAIN = "again";

/** Any method may throw: the message becomes the call's error result. */
export interface Tool<A = unknown, I extends Intent = Intent> {
  name: string;
  spec(): ToolSpec;
  /** Throws a Problem that names the field at fault. */
  parse(args: Arguments): A;
  /** Must reveal nothing and change nothing: the policy has not been asked yet. */
  intent(args: A, scope: Scope): I | Promise<I>;
  /** For a call on a file: what it would change. Adds the result to `overlay`. */
  preview?(args: A, intent: I, overlay: Overlay): Promise<Preview>;
  /** Before the commit that says "started". */
  prepare?(run: Run, scope: Scope): void;
  /** Absent from a tool whose result is the person's answer. */
  run?(args: A, intent: I, context: RunContext): Promise<Outcome | typeof LOST | typeof AGAIN>;
  /** Finds out what became of a run that another process began. Without this, it is lost. */
  recover?(context: RunContext): Promise<Outcome | typeof LOST | typeof AGAIN>;
  /** Once the run's traces are no longer needed. */
  tidy?(run: Run, scope: Scope): void;
}

/** The tools of every session. */
export interface Toolbox {
  readonly host: Host;
  sandbox(): SandboxState;
  preamble(scope: Scope, setup: SetupRow): Promise<Preamble>;
  find(name: string, scope: Scope): Promise<Tool | undefined>;
  /** Frees what is kept in memory for a session, such as its MCP servers. It comes back when next needed. */
  release(sessionId: string): Promise<void>;
  close(): Promise<void>;
}

type Definition<A, I extends Intent> = Omit<Tool<A, I>, "spec" | "parse"> & {
  description: string;
  schema: z.ZodType<A>;
};

/** Some models send null for an argument that they mean to leave out. */
function withoutNulls(args: Arguments): Arguments {
  return Object.fromEntries(Object.entries(args).filter(([, value]) => value !== null));
}

export function defineTool<A, I extends Intent>({ description, schema, ...tool }: Definition<A, I>): Tool<A, I> {
  let spec: ToolSpec | undefined;
  const describe = (): ToolSpec => {
    const { $schema: _, ...parameters } = z.toJSONSchema(schema, { io: "input" });
    return { name: tool.name, description, parameters };
  };
  return {
    ...tool,
    spec: () => spec ??= describe(),
    parse: (args) => validate(schema, withoutNulls(args), ["arguments"]),
  };
}

export function succeeded(result: string): Outcome {
  return { status: "succeeded", result };
}

/** The `recover` of a tool that changes nothing. */
export function harmless(): Promise<typeof AGAIN> {
  return Promise.resolve(AGAIN);
}
