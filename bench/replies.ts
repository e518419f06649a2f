import { sleep } from "../src/support/clock.ts";
import { millisecondsOf, perSecond, wallClock } from "./measure.ts";
import type { Model } from "./model.ts";
import { Server } from "./server.ts";

const REPLIES = 1000;

/** From the first of 1,000 prompts until the last of their replies, each of which streams for five seconds, has ended. */
export async function replies(model: Model): Promise<object> {
  await using server = new Server(model);
  await server.start();
  await server.turn();
  const { client, gauges } = server;
  const sessionIds: string[] = [];
  await perSecond(REPLIES, 32, async () => sessionIds.push((await client.createSession()).id));

  let done = false;
  let slowestHealthMs = 0;
  const probing = (async () => {
    for (; !done; await sleep(50)) {
      const ms = await millisecondsOf(async () => await (await fetch(`${server.url}/healthz`)).text());
      slowestHealthMs = Math.max(slowestHealthMs, ms);
    }
  })();

  const cpuBefore = gauges.cpuMs().own;
  const began = wallClock();
  const ms = await millisecondsOf(async () => {
    const turns: { id: string; session_id: string }[] = [];
    await perSecond(REPLIES, 32, async () => turns.push(await client.prompt(sessionIds.pop()!, { prompt: "drip 50" })));
    await perSecond(REPLIES, 32, async () => {
      const { id, session_id } = turns.shift()!;
      const { reply } = await client.turn(session_id, id, { wait: 120, until: "ended" });
      if (reply?.split(" ").length !== 51) throw new Error("A reply was not whole.");
    });
  });
  done = true;
  await probing;
  const serverCpuSeconds = (gauges.cpuMs().own - cpuBefore) / 1000;
  const lastCallSeconds = ((await model.latestCall()).at - began) / 1000;
  return { seconds: ms / 1000, lastCallSeconds, peakMb: gauges.peakMb(), serverCpuSeconds, slowestHealthMs };
}
