import { z } from "zod";
import type { Redactor } from "../../../config/secrets.ts";
import { oneLine } from "../../../support/text.ts";
import { defineTool, runAgain, succeeded, type Tool } from "../../tool.ts";
import type { Process } from "./process.ts";
import { report, unreadFrom } from "./report.ts";
import { awaitOutput } from "./start.ts";
import type { Supervisor } from "./supervisor.ts";

const schema = z.object({ process_id: z.string().describe("From run_shell, such as proc_1") });

/** Both tools reach only the session's own processes, whose start was allowed, so neither needs approval. */
const intent = (): { effect: "none"; result: string } => ({ effect: "none", result: "" });

function findProcess(supervisor: Supervisor, sessionId: string, id: string): Process {
  const all = supervisor.list(sessionId);
  const process = all.find((it) => it.id === id.trim());
  if (process) return process;
  const known = all.map((it) => `${it.id} (${it.status()}: ${oneLine(it.record.command, 60)})`).join(", ");
  const others = known ? `This session has: ${known}.` : "This session has none. run_shell starts one with background.";
  throw new Error(`There is no background process ${JSON.stringify(oneLine(id, 100))}. ${others}`);
}

export function processTools(supervisor: Supervisor, redactor: Redactor): Tool[] {
  return [
    defineTool({
      name: "read_process",
      description: "Get a background process's status, and what it has printed since you last heard. " +
        "If there is nothing new, it waits a few seconds for more.",
      schema,
      intent,
      recover: runAgain,
      async run({ process_id }, _intent, context) {
        const process = findProcess(supervisor, context.sessionId, process_id);
        await awaitOutput(process, unreadFrom(process, context.call.id).offset, context.signal);
        context.signal.throwIfAborted();
        return succeeded(JSON.stringify(report(process, context, redactor)));
      },
    }),
    defineTool({
      name: "stop_process",
      description: "Stop a background process and all that it started, and get its last output.",
      schema,
      intent,
      recover: runAgain,
      async run({ process_id }, _intent, context) {
        const process = findProcess(supervisor, context.sessionId, process_id);
        await supervisor.stop([process]);
        return succeeded(JSON.stringify(report(process, context, redactor)));
      },
    }),
  ];
}
