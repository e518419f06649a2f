import { isKeptNumber } from "../../contract/cards/numbers.ts";
import { LIMITS } from "../../contract/limits.ts";
import type { Arguments } from "../../contract/mod.ts";
import { decodeStrictly } from "../../support/files.ts";
import { parseWithLongNumbers } from "../../support/long-numbers.ts";
import { readAtMost } from "../../support/net/read.ts";
import { Failure } from "../cli/failure.ts";
import type { AskingEvent } from "./agents.ts";

/** What an agent writes to a hook's stdin. It is checked by hand, since loading zod would slow every call. */
export interface HookInput {
  event: string;
  session: string;
  /** Set within a subagent. */
  subagent?: string;
  cwd?: string;
  /** The agent gives none at PermissionRequest. */
  callId?: string;
  call?: ToolCall;
}

/** The input at an event that decides whether a call runs. */
export interface AskingInput extends HookInput {
  event: AskingEvent;
  call: ToolCall;
}

export interface ToolCall {
  tool: string;
  /** A number that the server would refuse is a `LongNumber`, which is filed as text. */
  input: Arguments;
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function textOrNone(value: unknown): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function serverTakes(number: string): boolean {
  return isKeptNumber(number) && Math.abs(Number(number)) <= Number.MAX_SAFE_INTEGER;
}

async function readJson(stream: ReadableStream<Uint8Array>): Promise<unknown> {
  const { bytes, cut } = await readAtMost(stream, LIMITS.requestBodyBytes);
  if (cut) throw new Failure(`the call is over ${LIMITS.requestBodyBytes} bytes`);
  try {
    return parseWithLongNumbers(decodeStrictly(bytes), serverTakes);
  } catch {
    throw new Failure("the hook's input is not JSON");
  }
}

export async function readInput(stream: ReadableStream<Uint8Array>): Promise<HookInput> {
  const fields = await readJson(stream);
  if (!isObject(fields)) throw new Failure("the hook's input is not a JSON object");
  const event = textOrNone(fields.hook_event_name);
  if (!event) throw new Failure("the hook's input has no hook_event_name");
  const session = textOrNone(fields.session_id);
  if (!session) throw new Failure("the hook's input has no session_id");
  const tool = textOrNone(fields.tool_name);
  const call = tool && isObject(fields.tool_input) ? { tool, input: fields.tool_input } : undefined;
  const [subagent, cwd, callId] = [fields.agent_id, fields.cwd, fields.tool_use_id].map(textOrNone);
  return { event, session, subagent, cwd, callId, call };
}
