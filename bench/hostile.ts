import { CLIENT_CASES } from "./hostile-clients.ts";
import { CASES, type HostileCase, writeFiles } from "./hostile-cases.ts";
import { FLOOD_CASES } from "./hostile-floods.ts";
import { HealthProbe } from "./hostile-probe.ts";
import type { Model } from "./model.ts";
import { Server } from "./server.ts";

const HEALTH_TARGET_MS = 250;
const GAUGE_MS = 50;

async function measure(model: Model, hostileCase: HostileCase): Promise<object> {
  const { name, config = "", sandbox = "off", files, page, run, expected } = hostileCase;
  const html = (): Response => new Response(page?.(), { headers: { "Content-Type": "text/html" } });
  await using site = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, html);
  const host = `localhost:${site.addr.port}`;
  await using server = new Server(model, sandbox, `private_sites = ["${host}"]\n${config}`);
  writeFiles(server.workspace, files?.() ?? {});
  await server.start();

  using probe = await HealthProbe.start(server.url);
  let helpersMb = 0;
  const gauge = setInterval(() => helpersMb = Math.max(helpersMb, server.gauges.childrenMb()), GAUGE_MS);
  const began = performance.now();
  const ending = await run(server, `http://${host}`).finally(() => clearInterval(gauge));
  const seconds = (performance.now() - began) / 1000;
  const slowestHealthMs = await probe.stop();
  if (!expected.test(ending)) throw new Error(`The case ${name} ended with: ${ending.slice(0, 500)}`);
  if (slowestHealthMs >= HEALTH_TARGET_MS) Deno.exitCode = 1;
  return { seconds, slowestHealthMs, serverMb: server.gauges.peakMb(), helpersMb };
}

/**
 * Runs each case, or those that BENCH_CASES names, on a server of its own while asking for /healthz. The benchmark
 * exits with 1 if an answer misses the target.
 */
export async function hostile(model: Model): Promise<object> {
  const wanted = Deno.env.get("BENCH_CASES")?.split(",");
  const results: Record<string, object> = {};
  for (const it of [...CASES, ...CLIENT_CASES, ...FLOOD_CASES]) {
    if (!wanted || wanted.includes(it.name)) results[it.name] = await measure(model, it);
  }
  return results;
}
