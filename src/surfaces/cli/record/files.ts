import {
  addUsage,
  type CallCounts,
  type InboxRequest,
  NO_USAGE,
  type Preamble,
  type Session,
  type Usage,
} from "../../../contract/mod.ts";
import type { RunResult } from "../run/result.ts";
import type { Manifest, RecordFolder } from "./folder.ts";
import type { Entry, History } from "./history.ts";
import { trajectory } from "./trajectory.ts";

function messagesOf(entry: Entry): object[] {
  if (entry.kind !== "reply") {
    return [{ role: "user", content: entry.text, ...entry.kind === "summary" && { replaces_earlier: true } }];
  }
  const { text, reasoning, tool_calls } = entry.message;
  const called = tool_calls.map((call) => ({ id: call.id, name: call.name, arguments: call.arguments }));
  return [
    { role: "assistant", content: text, ...reasoning && { reasoning }, ...called.length > 0 && { tool_calls: called } },
    ...tool_calls.filter(({ result }) => result !== null)
      .map(({ id, name, status, result }) => ({ role: "tool", content: result, tool_call_id: id, name, status })),
  ];
}

function answersOf(requests: InboxRequest[]): { counts: Record<string, number>; rows: object[] } {
  const questions = requests.filter(({ kind }) => kind === "question").length;
  const folders = requests.filter(({ kind }) => kind === "directory").length;
  return {
    counts: {
      cards_refused: requests.length - questions - folders,
      questions_answered: questions,
      directory_requests_declined: folders,
    },
    rows: requests.map((request) => {
      const { id, kind, tool, reason, title, answer, closed_at } = request;
      return {
        tool,
        arguments: request.arguments,
        reason: reason ?? title,
        kind,
        answer,
        request_id: id,
        at: closed_at,
      };
    }),
  };
}

export function tokensOf({ entries }: History): Usage {
  return entries.reduce((sum, it) => it.kind === "reply" ? addUsage(sum, it.message.usage ?? NO_USAGE) : sum, NO_USAGE);
}

export interface RunRecord {
  manifest: Manifest;
  session: Session;
  history: History;
  preamble: Preamble | null;
  result: RunResult;
  /** As it was in effect. */
  autoAnswer: boolean;
}

function countCalls({ turns }: History): CallCounts {
  const sum = (status: keyof CallCounts): number =>
    turns.values().reduce((total, { calls }) => total + calls[status], 0);
  return { succeeded: sum("succeeded"), failed: sum("failed"), denied: sum("denied") };
}

/** What summary.json holds, and `--json` prints. */
export function summaryOf(record: RunRecord): object {
  const { manifest, session, history, result } = record;
  const { run_id, session_id, workspace, model, isolated, server, wall_seconds } = manifest;
  return {
    run_id,
    session_id,
    workspace,
    outcome: result.outcome,
    error: result.error ?? null,
    reply: result.reply ?? null,
    output: result.output ?? null,
    wall_seconds,
    model_calls: history.modelCalls,
    tool_calls: history.calls.size,
    calls: countCalls(history),
    tokens: tokensOf(history),
    args: { model, approval_mode: session.approval_mode, auto_answer: record.autoAnswer, isolated, server },
    answers: answersOf(history.answeredByRule).counts,
  };
}

/** summary.json comes last, so whoever finds it finds the rest. */
export function writeRecord(folder: RecordFolder, record: RunRecord): void {
  const { manifest, session, history, preamble } = record;
  const { run_id, model } = manifest;
  const answers = answersOf(history.answeredByRule);
  const tokens = tokensOf(history);
  const system = preamble ? [{ role: "system", content: preamble.system }] : [];
  folder.write("run.json", manifest);
  folder.write("answers.json", answers);
  folder.write("messages.json", [...system, ...history.entries.flatMap(messagesOf)]);
  folder.write("trajectory.json", trajectory(run_id, model ?? session.model, preamble, history.entries, tokens));
  folder.write("summary.json", summaryOf(record));
}
