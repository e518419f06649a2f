import { closeSync, openSync } from "node:fs";
import { join } from "node:path";
import { Duplex } from "node:stream";
import { sleep } from "../../support/clock.ts";
import { isShortage } from "../../support/resources.ts";

export const SOCKET = "proxy.sock";

const CHUNK_BYTES = 65_536;
const RETRY_MS = 100;

function asDuplex(connection: Deno.Conn): Duplex {
  const writeAll = async (bytes: Uint8Array): Promise<void> => {
    for (let sent = 0; sent < bytes.length;) sent += await connection.write(bytes.subarray(sent));
  };
  const buffer = new Uint8Array(CHUNK_BYTES);
  return new Duplex({
    read(): void {
      const passOn = (got: number | null): unknown => this.push(got === null ? null : buffer.slice(0, got));
      connection.read(buffer).then(passOn, (error) => this.destroy(error));
    },
    write: (bytes, _encoding, done) => void writeAll(bytes).then(() => done(), done),
    final: (done) => void connection.closeWrite().then(() => done(), done),
    destroy(error, done): void {
      connection[Symbol.dispose]();
      done(error);
    },
  });
}

/** Accepts until the listener is closed. While there are no descriptors, clients wait in its backlog. */
async function acceptAll(listener: Deno.Listener, accept: (client: Duplex) => void): Promise<void> {
  while (true) {
    try {
      accept(asDuplex(await listener.accept()));
    } catch (error) {
      if (!isShortage(error)) return;
      await sleep(RETRY_MS);
    }
  }
}

/**
 * Listens on a socket in `folder`, in place of one that a dead server left there. Not with node:net, whose listener
 * every child process would inherit: a command could then answer for another session's proxy.
 */
export function listenIn(folder: string, accept: (client: Duplex) => void): Disposable {
  using opened = new DisposableStack();
  // A socket's path may have only 107 bytes, so the folder is named by a descriptor. Deno unlinks that path some time
  // after the listener closes, when the number may be another command's folder: so it is a name that none other has.
  const path = `/proc/self/fd/${opened.adopt(openSync(folder, "r"), closeSync)}/${crypto.randomUUID()}`;
  const listener = opened.use(Deno.listen({ transport: "unix", path }));
  Deno.renameSync(path, join(folder, SOCKET));
  acceptAll(listener, accept);
  return opened.move();
}
