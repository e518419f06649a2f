import { join } from "node:path";
import type { Redactor } from "../../../config/secrets.ts";
import { type BackgroundProcess, LIMITS, type ProcessStatus } from "../../../contract/mod.ts";
import { timestamp } from "../../../support/clock.ts";
import { readJsonFile, writeJsonFile } from "../../../support/files.ts";
import type { RunContext } from "../../tool.ts";
import { blockedSince } from "../result.ts";
import { readLog } from "./log.ts";
import type { Process } from "./process.ts";

const NOTES: Partial<Record<ProcessStatus, string>> = {
  timed_out: "It reached its time limit and was stopped.",
  lost: "It is gone and left no exit code: it was killed from outside, or the machine restarted.",
};

/** How far the model has been told of a process. */
interface Position {
  offset: number;
  time: number;
}

/** The latest read. A call that runs again after a crash begins where it began before, so no output is lost. */
interface Cursor {
  call_id: string;
  from: Position;
  to: Position;
}

function cursorFile({ spool }: Process): string {
  return join(spool.folder, "read.json");
}

export function unreadFrom(process: Process, callId: string): Position {
  const cursor = readJsonFile<Cursor>(cursorFile(process));
  if (!cursor) return { offset: 0, time: process.record.started_at };
  return cursor.call_id === callId ? cursor.from : cursor.to;
}

/** How a process stands and what it has printed since the model last heard, as the fields of a call's result. */
export function report(process: Process, { call, folders }: RunContext, redactor: Redactor): object {
  const status = process.status();
  const running = status === "running";
  const from = unreadFrom(process, call.id);
  const { text, skipped, next } = readLog(process.spool.folder, from.offset, LIMITS.resultChars, redactor, running);
  try {
    const cursor: Cursor = { call_id: call.id, from, to: { offset: next, time: Date.now() } };
    writeJsonFile(cursorFile(process), cursor);
  } catch { /* On a full disk, the next read repeats this one. */ }
  const warnings = process.warnings();
  return {
    process_id: process.id,
    status,
    ...status === "exited" && { exit_code: process.spool.exitCode() },
    output: skipped > 0 ? `[… ${skipped} earlier bytes left out …]\n${text}` : text,
    ...warnings.length > 0 && { warnings },
    ...blockedSince(folders.spool, from.time),
    ...NOTES[status] && { note: NOTES[status] },
  };
}

export function processView(process: Process, redactor: Redactor): BackgroundProcess {
  const { turn_id, tool_call_id, command, cwd, started_at, seconds } = process.record;
  const status = process.status();
  return {
    process_id: process.id,
    turn_id,
    tool_call_id,
    command,
    cwd,
    status,
    exit_code: status === "exited" ? process.spool.exitCode() : null,
    started_at: timestamp(started_at),
    expires_at: timestamp(started_at + seconds * 1000),
    output: readLog(process.spool.folder, 0, LIMITS.processTailBytes, redactor, status === "running").text,
  };
}
