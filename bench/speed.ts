import { sleep } from "../src/support/clock.ts";
import { median, millisecondsOf, perSecond, repeat } from "./measure.ts";
import type { Model } from "./model.ts";
import { Server } from "./server.ts";

/** On an empty state folder, so the time includes making the database. */
export async function start(model: Model): Promise<object> {
  const runs = await repeat(7, async () => {
    await using server = new Server(model, "auto");
    const ms = await server.start();
    await sleep(3000);
    return { ms, mb: server.gauges.residentMb() };
  });
  return { startMs: median(runs.map(({ ms }) => ms)), idleMb: median(runs.map(({ mb }) => mb)) };
}

/** 300 holds to warm up, 100 one at a time, and three rounds of 600 with 32 at once. */
export async function holds(model: Model): Promise<object> {
  await using server = new Server(model);
  await server.start();
  await perSecond(300, 32, () => server.hold());
  const singlyMs = median(await repeat(100, () => millisecondsOf(() => server.hold())));
  const before = server.gauges.cpuMs().own;
  const perSecond32AtOnce = median(await repeat(3, () => perSecond(600, 32, () => server.hold())));
  return { singlyMs, perSecond32AtOnce, serverCpuMsPerHold: (server.gauges.cpuMs().own - before) / 1800 };
}

/** 20 turns to warm up, three rounds of 20 one at a time, three rounds of 64 with 32 at once; then a longer round. */
export async function turns(model: Model, sandbox: "off" | "required" = "off"): Promise<object> {
  await using server = new Server(model, sandbox);
  await server.start();
  await repeat(20, () => server.turn());
  const times: { toRequest: number; toModel: number }[] = [];
  const single = await repeat(3, () =>
    perSecond(20, 1, async () => {
      const { began, requestSeen } = await server.turn();
      times.push({ toRequest: requestSeen - began, toModel: (await model.latestCall()).at - requestSeen });
    }));
  const many = await repeat(3, () => perSecond(64, 32, () => server.turn()));
  const before = server.gauges.cpuMs();
  const sustained = await perSecond(1000, 32, () => server.turn());
  const after = server.gauges.cpuMs();
  return {
    promptToRequestMs: median(times.map(({ toRequest }) => toRequest)),
    answerToModelMs: median(times.map(({ toModel }) => toModel)),
    perSecondSingly: median(single),
    perSecond32AtOnce: median(many),
    perSecondOver1000: sustained,
    serverCpuMsPerTurn: (after.own - before.own) / 1000,
    commandCpuMsPerTurn: (after.children - before.children) / 1000,
  };
}

/** From the prompt until a reader of the stream has all 5,000 chunks, each of them committed. */
export async function chunks(model: Model): Promise<object> {
  await using server = new Server(model);
  await server.start();
  await server.turn();
  const runs = await repeat(5, () =>
    millisecondsOf(async () => {
      const { id } = await server.client.createSession();
      await server.client.prompt(id, { prompt: "stream 5000" });
      let text = "";
      for await (const frame of server.client.follow(id)) {
        if (frame.type === "text_delta") text += frame.data.text;
        if (frame.type === "turn_completed" || frame.type === "turn_failed") break;
      }
      if (text.split(" ").length !== 5001) throw new Error("Chunks were lost.");
    }));
  return { chunksPerSecond: 5000 * 1000 / median(runs) };
}
