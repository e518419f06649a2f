import { join } from "node:path";

/** A server that listens on every interface is reached from its own machine on loopback. */
export function dialable(url: string): string {
  return url.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:");
}

/**
 * Writes the server's URL to a file in the state folder, and keeps that locked while the process lives. Terminal
 * commands can then find a server on any port, and never send the token to a port whose server has died.
 */
export function announce(home: string, url: string): Disposable {
  const folder = join(home, "servers");
  const path = join(folder, crypto.randomUUID());
  try {
    Deno.mkdirSync(folder, { recursive: true });
    const file = Deno.openSync(`${path}.new`, { createNew: true, write: true });
    file.lockSync(true);
    file.writeSync(new TextEncoder().encode(dialable(url)));
    Deno.renameSync(`${path}.new`, path);
    for (const entry of serverFiles(home)) if (!entry.live) Deno.removeSync(entry.path);
    return { [Symbol.dispose]: () => file.close() };
  } catch {
    return { [Symbol.dispose]() {} }; // Clients can still be given --server.
  }
}

/** The files that servers have written. One is live while its server holds the lock. */
function* serverFiles(home: string): Generator<{ path: string; live: boolean }> {
  for (const { name } of Deno.readDirSync(join(home, "servers"))) {
    if (name.endsWith(".new")) continue;
    const path = join(home, "servers", name);
    using file = Deno.openSync(path);
    yield { path, live: !file.tryLockSync(false) };
  }
}

/** The URL of a live server of this state folder. */
export function findLocalServer(home: string): string | undefined {
  try {
    for (const { path, live } of serverFiles(home)) if (live) return Deno.readTextFileSync(path);
  } catch { /* No server has run here. */ }
  return undefined;
}
