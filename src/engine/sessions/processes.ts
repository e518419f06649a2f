import { type BackgroundProcess, notFound, type Page } from "../../contract/mod.ts";
import { getSessions } from "../../store/session-list.ts";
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

/** For a member who has lost a folder. A process keeps the folders that it was started with, so it cannot go on. */
export async function stopProcessesOf({ store, toolbox: { processes } }: Engine, personId: string): Promise<void> {
  const sessions = await store.read((db) => getSessions(db, processes.sessionIds()));
  const theirs = sessions.filter(({ owner, confined }) => confined && owner === personId);
  await processes.stop(theirs.flatMap(({ id }) => processes.list(id)));
}
