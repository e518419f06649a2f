/**
 * `holdpoint hook`. The agents run the tool when a hook crashes, says nothing that they understand or runs out of time.
 * So every way out of here is a decision on stdout, or exit code 2 with a reason on stderr, which they take as a
 * denial.
 */
import type { Caller } from "../../client/retry.ts";
import { isTransient } from "../../client/transport.ts";
import { homeFolder } from "../../config/home.ts";
import type { Environment } from "../../config/providers.ts";
import { messageOf } from "../../support/log.ts";
import { explain } from "../cli/explain.ts";
import { Failure } from "../cli/failure.ts";
import { print, tell } from "../cli/terminal/output.ts";
import { type Agent, type AgentId, AGENTS, isAsking } from "./agents.ts";
import { noteAllowed, takeAllowed } from "./allowed.ts";
import type { Asked } from "./ask.ts";
import { hookClient } from "./connection.ts";
import { whyForbidden } from "./guard.ts";
import { type AskingInput, type HookInput, readInput } from "./input.ts";
import { isNamedByPolicy } from "./policy.ts";
import { isTakenByAnother } from "./taken.ts";
import { whyNoPrompt } from "./typing.ts";
import { deny, outputOf, type Verdict } from "./verdict.ts";
import { settledNotes } from "./waiting.ts";

const BLOCK = 2;
const WITHDRAW_MS = 2000;
const PARENT_CHECK_MS = 1000;

function whyRefused(agent: Agent, error: unknown): string {
  const tokenRefused = error instanceof Error && "status" in error && error.status === 401;
  const cause = tokenRefused
    ? `the server does not accept the hook's token. Run "holdpoint connect ${agent.id}" again`
    : explain(error)?.message ?? messageOf(error);
  return `Holdpoint got no approval, so this did not run: ${cause.replace(/\.$/, "")}.`;
}

/** Aborts, with the cause as its reason, at the time limit, at a signal, or when whoever started the hook has gone. */
function stopSignal(seconds: number): AbortSignal {
  const stop = new AbortController();
  const stopFor = (cause: string) => (): void => stop.abort(new Failure(cause));
  setTimeout(stopFor(`nobody answered within ${seconds} seconds`), seconds * 1000);
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    Deno.addSignalListener(name, stopFor(`the hook was stopped by ${name}`));
  }
  const parent = Deno.ppid;
  setInterval(() => Deno.ppid !== parent && stopFor("the agent has gone")(), PARENT_CHECK_MS);
  return stop.signal;
}

function rejection(signal: AbortSignal): Promise<never> {
  return new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason)));
}

/** False if the server did not hear of it. A request that is already closed needs nothing more. */
async function withdraw(client: Caller, id: string): Promise<boolean> {
  const signal = AbortSignal.timeout(WITHDRAW_MS);
  try {
    await client.call("POST", `/v1/inbox/${encodeURIComponent(id)}/withdraw`, { signal });
    return true;
  } catch (error) {
    return !signal.aborted && !isTransient(error);
  }
}

async function withdrawSettled(agent: Agent, input: HookInput, env: Environment): Promise<void> {
  await Promise.all(
    settledNotes(homeFolder(env), input).map(async (note) => {
      if (await withdraw(hookClient(agent, env), note.requestId)) note[Symbol.dispose]();
    }),
  );
}

interface HookOptions {
  timeoutSeconds: number;
  policyOnly?: boolean;
  /** Tells a project's hook from the user's, and from another project's. */
  scope?: string;
}

/** Null leaves the call to the agent's own rules and dialog. */
async function decide(
  agent: Agent,
  input: AskingInput,
  { timeoutSeconds: seconds, policyOnly, scope, env, stop }: HookOptions & { env: Environment; stop: AbortSignal },
): Promise<Verdict | null> {
  const { event, call } = input;
  const home = homeFolder(env);
  const forbidden = whyForbidden(call, input.cwd ?? Deno.cwd(), home, env) ?? await whyNoPrompt(agent, call);
  if (forbidden) return deny(forbidden);
  // Loaded here, since most calls ask nobody, and the agent waits for each.
  const ask = async (): Promise<Asked> => await (await import("./ask.ts")).ask(agent, input, { env, seconds, stop });
  const isDialog = agent.dialogTools.includes(call.tool);
  if (event === "PermissionRequest" && isTakenByAnother(home, input, scope)) return null;
  // At PreToolUse this drops the yes to an earlier call like this one, which must not count for it.
  const wasAllowed = takeAllowed(home, input);
  if (event === "PermissionRequest") return isDialog ? null : wasAllowed ? { allow: true } : (await ask()).verdict;

  const asksAnyway = !policyOnly && !isDialog && !agent.harmlessTools.includes(call.tool);
  if (!asksAnyway && !await isNamedByPolicy(agent, input, hookClient(agent, env), stop)) return null;
  if (isTakenByAnother(home, input, scope)) return null;
  const { verdict, requestId } = await ask();
  if (!verdict.allow) return verdict;
  if (isDialog) return null;
  noteAllowed(home, { ...input, call: { tool: call.tool, input: verdict.edited ?? call.input } }, requestId);
  return verdict;
}

async function respond(agent: Agent, options: HookOptions): Promise<void> {
  const env = Deno.env.toObject();
  const stop = stopSignal(options.timeoutSeconds);
  const input = await Promise.race([readInput(Deno.stdin.readable), rejection(stop)]);
  const { event, call } = input;
  if (agent.laterEvents.includes(event)) return await withdrawSettled(agent, input, env);
  if (!isAsking(event)) throw new Failure(`the hook does not handle the event ${JSON.stringify(event.slice(0, 100))}`);
  if (!call) throw new Failure("the hook's input has no tool_name and tool_input");
  const verdict = await decide(agent, { ...input, event, call }, { ...options, env, stop })
    .catch((error) => deny(whyRefused(agent, error)));
  if (!verdict) return;
  if (!print(JSON.stringify(outputOf(agent, event, verdict)))) throw new Failure("the decision could not be printed");
}

/** Gives the exit code. */
export async function hook(id: AgentId, options: HookOptions): Promise<number> {
  const agent = AGENTS[id];
  const block = (error: unknown): number => {
    tell(whyRefused(agent, error));
    return BLOCK;
  };
  addEventListener("error", ({ error }) => Deno.exit(block(error)));
  addEventListener("unhandledrejection", ({ reason }) => Deno.exit(block(reason)));
  return await respond(agent, options).then(() => 0, block);
}
