import { once } from "node:events";
import { connect, type Socket } from "node:net";
import { messageOf } from "../log.ts";
import { checkedAddresses } from "./addresses.ts";

const CONNECT_MS = 10_000;

/** A connection to `site` (`host:port`), made to an address that `checkedAddresses` allows. `signal` destroys it. */
export async function dial(site: string, privateSites: string[], signal: AbortSignal): Promise<Socket> {
  const port = Number(site.slice(site.lastIndexOf(":") + 1));
  let failure: unknown;
  for (const host of await checkedAddresses(site, privateSites)) {
    signal.throwIfAborted();
    const socket = connect({ host, port, allowHalfOpen: true, noDelay: true });
    const destroy = (): void => void socket.destroy();
    signal.addEventListener("abort", destroy);
    socket.on("close", () => signal.removeEventListener("abort", destroy)).on("error", destroy);
    try {
      await once(socket, "connect", { signal: AbortSignal.any([signal, AbortSignal.timeout(CONNECT_MS)]) });
      return socket;
    } catch (error) {
      destroy();
      failure ??= error;
    }
  }
  const why = (failure as Error).name === "AbortError" ? "it does not answer" : messageOf(failure);
  throw new Error(`${site} could not be reached: ${why}.`);
}
