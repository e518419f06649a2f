import { sleep } from "../src/support/clock.ts";
import { median, millisecondsOf, perSecond, repeat } from "./measure.ts";
import type { Model } from "./model.ts";
import { copySession, databaseMb, lengthenLog, readLog } from "./rows.ts";
import { HEADERS, Server } from "./server.ts";

async function afterRestart(model: Model, sessions: number): Promise<object> {
  await using server = new Server(model);
  await server.start();
  if (sessions > 0) {
    const { id } = await server.client.createSession();
    const turn = await server.client.prompt(id, { prompt: "run" }, { wait: 60 });
    await server.stop();
    copySession(server.databasePath, [id, turn.id, turn.open_requests[0]!.id], sessions - 1);
  }
  const startMs = median(await repeat(7, () => server.stop().then(() => server.start())));
  await sleep(3000);
  const [idleMb, before] = [server.gauges.residentMb(), server.gauges.cpuMs().own];
  await sleep(10_000);
  const idleCpuPercent = (server.gauges.cpuMs().own - before) / 100;
  const firstPageMs = median(await repeat(100, () => millisecondsOf(() => server.client.inbox())));
  const [newest] = (await server.client.inbox({ order: "desc", limit: 1 })).items;
  if (newest) {
    await server.client.resolve(newest.id, { decision: "allow" });
    const { reply } = await server.client.turn(newest.session_id, newest.turn_id!, { wait: 60, until: "ended" });
    if (reply !== "done") throw new Error("A waiting session did not go on.");
  }
  return { startMs, idleMb, idleCpuPercent, firstPageMs };
}

export async function waiting(model: Model): Promise<object> {
  return {
    none: await afterRestart(model, 0),
    100: await afterRestart(model, 100),
    1_000_000: await afterRestart(model, 1_000_000),
  };
}

/** Reads until `text` has come, and leaves the stream open. */
async function readUntil(reader: ReadableStreamDefaultReader<Uint8Array>, text: string): Promise<void> {
  const decoder = new TextDecoder();
  for (let seen = ""; !seen.includes(text);) {
    const { value } = await reader.read();
    if (!value) throw new Error("The stream ended.");
    seen = seen.slice(-text.length) + decoder.decode(value);
  }
}

async function openStream(server: Server, id: string): Promise<ReadableStreamDefaultReader<Uint8Array>> {
  const reader = (await fetch(`${server.url}/v1/sessions/${id}/events`, { headers: HEADERS })).body!.getReader();
  await readUntil(reader, "event: open_requests");
  return reader;
}

export async function streams(model: Model): Promise<object> {
  await using server = new Server(model);
  await server.start();
  const cpuMsPerReply = async (readers: number): Promise<number> => {
    const { id } = await server.client.createSession();
    const open = await repeat(readers, () => openStream(server, id));
    const before = server.gauges.cpuMs().own;
    await repeat(20, async () => {
      await server.client.prompt(id, { prompt: "stream 1000" });
      await Promise.all(open.map((reader) => readUntil(reader, "event: turn_completed")));
    });
    const used = server.gauges.cpuMs().own - before;
    await Promise.all(open.map((reader) => reader.cancel()));
    return used / 20;
  };
  await cpuMsPerReply(1);
  const fanOut = { cpuMsPerReplyTo1: await cpuMsPerReply(1), cpuMsPerReplyTo200: await cpuMsPerReply(200) };

  const ids: string[] = [];
  await perSecond(5000, 32, async () => ids.push((await server.client.createSession()).id));
  await server.stop();
  await server.start();
  const before = server.gauges.residentMb();
  const open: ReadableStreamDefaultReader[] = [];
  await perSecond(5000, 32, async () => open.push(await openStream(server, ids.pop()!)));
  await sleep(3000);
  const kbPerStream = (server.gauges.residentMb() - before) * 1024 / open.length;
  await Promise.all(open.map((reader) => reader.cancel()));
  return { kbPerStream, ...fanOut };
}

/** One session of 1,000 turns. */
export async function growth(model: Model): Promise<object> {
  await using server = new Server(model);
  await server.start();
  await repeat(100, () => server.turn());
  const base = databaseMb(server.databasePath);
  const { id } = await server.client.createSession();
  const marks: Record<number, object> = {};
  const times: number[] = [];
  for (let turn = 1; turn <= 1000; turn++) {
    times.push(await millisecondsOf(() => server.turn(id)));
    if (![10, 100, 500, 1000].includes(turn)) continue;
    const storedMb = databaseMb(server.databasePath) - base;
    marks[turn] = { storedMb, turnMs: median(times.slice(-9)), kbSentToModel: (await model.latestCall()).bytes / 1000 };
  }
  return marks;
}

export async function replay(model: Model): Promise<object> {
  await using server = new Server(model);
  await server.start();
  const { id } = await server.client.createSession();
  await server.turn(id);
  await server.stop();
  lengthenLog(server.databasePath, 100_000);
  const bareReadMs = median(await repeat(5, () => millisecondsOf(() => Promise.resolve(readLog(server.databasePath)))));
  await server.start();
  const before = server.gauges.residentMb();
  const replayMs = median(await repeat(5, () => millisecondsOf(async () => (await openStream(server, id)).cancel())));
  return { bareReadMs, replayMs, addedMbAfterFive: server.gauges.residentMb() - before };
}

/** Ten minutes of turns, eight at once. Each session is deleted afterwards, so the database stays the same size. */
export async function soak(model: Model): Promise<object> {
  await using server = new Server(model);
  await server.start();
  const minutes = { turns: [] as number[], residentMb: [] as number[], descriptors: [] as number[] };
  await repeat(10, async () => {
    const end = performance.now() + 60_000;
    let turns = 0;
    await perSecond(8, 8, async () => {
      for (; performance.now() < end; turns++) {
        const { id } = await server.client.createSession();
        const reader = await openStream(server, id);
        await server.turn(id);
        await reader.cancel();
        await server.client.deleteSession(id);
      }
    });
    minutes.turns.push(turns);
    minutes.residentMb.push(server.gauges.residentMb());
    minutes.descriptors.push(server.gauges.descriptors());
  });
  return minutes;
}
