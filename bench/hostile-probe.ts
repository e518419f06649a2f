/** Asks for /healthz from a thread of its own, since the driver and its fake model stall over large bodies too. */
import { sleep } from "../src/support/clock.ts";
import { millisecondsOf } from "./measure.ts";

const POLL_MS = 10;
const WORKER_NAME = "health-probe";

export class HealthProbe {
  readonly #worker = new Worker(import.meta.url, { type: "module", name: WORKER_NAME });

  /** Resolves after the first answer, which is not counted. */
  static async start(url: string): Promise<HealthProbe> {
    const probe = new HealthProbe();
    await probe.#ask(url);
    return probe;
  }

  /** Gives the milliseconds of the slowest answer. */
  stop(): Promise<number> {
    return this.#ask(null);
  }

  [Symbol.dispose](): void {
    this.#worker.terminate();
  }

  #ask(message: string | null): Promise<number> {
    this.#worker.postMessage(message);
    return new Promise((resolve) => this.#worker.onmessage = ({ data }) => resolve(data));
  }
}

let running = true;

async function watch(url: string, report: (ms: number) => void): Promise<void> {
  const check = async (): Promise<void> => {
    const response = await fetch(`${url}/healthz`);
    const text = await response.text();
    if (!response.ok) throw new Error(`/healthz answered ${response.status}: ${text}`);
  };
  report(await millisecondsOf(check));
  let slowest = 0;
  for (; running; await sleep(POLL_MS)) slowest = Math.max(slowest, await millisecondsOf(check));
  report(slowest);
}

if (Reflect.get(self, "name") === WORKER_NAME) {
  const parent = self as unknown as Worker;
  parent.onmessage = ({ data: url }) => {
    if (url === null) running = false;
    else watch(url, (ms) => parent.postMessage(ms));
  };
}
