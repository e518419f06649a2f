import { type BackgroundProcess, notFound, type Page } from "../../contract/mod.ts";
import { getSession } from "../../store/sessions.ts";
import type { Process } from "../../tools/shell/background/process.ts";
import { processView } from "../../tools/shell/background/report.ts";
import type { Engine } from "../engine.ts";

async function processesOf({ store, toolbox }: Engine, sessionId: string): Promise<Process[]> {
  const session = await store.read((db) => getSession(db, sessionId));
  return toolbox.processes.list(session.id);
}

/** The limits on their number keep them to one page. */
export async function listProcesses(engine: Engine, sessionId: string): Promise<Page<BackgroundProcess>> {
  const processes = await processesOf(engine, sessionId);
  return { items: processes.map((process) => processView(process, engine.redactor)), next_cursor: null };
}

export async function stopProcess(engine: Engine, sessionId: string, id: string): Promise<void> {
  const process = (await processesOf(engine, sessionId)).find((it) => it.id === id);
  if (!process) throw notFound("process", id);
  await engine.toolbox.processes.stop([process]);
}
