/**
 * Runs inside the sandbox, whose network has only loopback, and carries connections to Unix sockets: the proxy's, and
 * those of the session's background processes. It is trusted with nothing: the proxy decides, and the mounts say which
 * sockets are in sight. Plain JavaScript, because Deno has no cache there to compile into.
 *
 * Arguments: the proxy's socket; the folder of the processes' sockets, or "-"; this process's own name in that folder,
 * or "-" for a foreground command; the port that stands for the proxy; then the ports of the granted `localhost` sites.
 * A port that is listening already is given as PORT:DESCRIPTOR.
 *
 * A client of a process's socket sends a port in two bytes, and is connected to it. Port 0 asks for the list of ports.
 */
const [proxyPath, portsFolder, ownName, ...fixed] = Deno.args;
const fixedPorts = fixed.map((it) => parseInt(it));
const [proxyPort] = fixedPorts;
const RETRY_MS = 100;
const REFRESH_MS = 200;
const ASK_MS = 2000;
const LIST_PORTS = 0;
const LOOPBACK = ["127.0.0.1", "::1"];
const ESTABLISHED = "HTTP/1.1 200 OK\r\n\r\n";

/** @typedef {Pick<Deno.Conn, "read" | "write" | "closeWrite" | typeof Symbol.dispose>} Connection */
/** @typedef {(client: Connection) => Promise<void>} Handler */

/** @type {(ms: number) => Promise<void>} */
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** @type {(from: Connection, to: Connection) => Promise<void>} */
async function copy(from, to) {
  const buffer = new Uint8Array(65_536);
  for (let got; (got = await from.read(buffer)) !== null;) {
    for (let sent = 0; sent < got;) sent += await to.write(buffer.subarray(sent, got));
  }
  await to.closeWrite();
}

/** @type {(client: Connection, server: Connection) => Promise<void>} */
async function copyBothWays(client, server) {
  const sending = copy(client, server).catch(() => {});
  await copy(server, client);
  await sending;
}

/** @type {(client: Connection, handle: Handler) => void} */
function handleAndClose(client, handle) {
  handle(client).catch(() => {}).then(() => client[Symbol.dispose]());
}

/** @type {(listener: Deno.Listener, handle: Handler) => Promise<void>} */
async function serve(listener, handle) {
  try {
    for await (const client of listener) handleAndClose(client, handle);
  } catch { /* It was closed. */ }
}

/**
 * Null if the address is taken, or the system has none of its kind.
 * @type {(hostname: string, port: number, handle: Handler) => Deno.Listener | null}
 */
function listen(hostname, port, handle) {
  try {
    const listener = Deno.listen({ hostname, port });
    serve(listener, handle);
    return listener;
  } catch {
    return null;
  }
}

/** @type {(socket: import("node:net").Socket) => Connection} */
function asConnection(socket) {
  const chunks = socket.on("error", () => {}).iterator({ destroyOnReturn: false });
  let unread = new Uint8Array();
  return {
    async read(buffer) {
      if (unread.length === 0) unread = (await chunks.next()).value ?? unread;
      const part = unread.subarray(0, buffer.length);
      buffer.set(part);
      unread = unread.subarray(part.length);
      return part.length || null;
    },
    write: (bytes) =>
      new Promise((resolve, reject) => socket.write(bytes, (error) => error ? reject(error) : resolve(bytes.length))),
    closeWrite: () => new Promise((resolve) => socket.end(resolve)),
    [Symbol.dispose]: () => void socket.destroy(),
  };
}

/**
 * Serves a socket that this process inherited. Only node:net can, and it is too slow to load to be used for the rest.
 * @type {(fd: number, handle: Handler) => Promise<void>}
 */
async function adopt(fd, handle) {
  const { createServer } = await import("node:net");
  createServer({ allowHalfOpen: true }, (socket) => handleAndClose(asConnection(socket), handle))
    .on("error", () => {}).listen({ fd });
}

/**
 * While the server restarts, a new connection waits for it.
 * @returns {Promise<Deno.UnixConn>}
 */
async function reachProxy() {
  for (;;) {
    try {
      return await Deno.connect({ transport: "unix", path: proxyPath });
    } catch {
      await sleep(RETRY_MS);
    }
  }
}

/** @type {(client: Connection, port: number) => Promise<void>} */
async function carryToProxy(client, port) {
  using proxy = await reachProxy();
  if (port !== proxyPort) {
    await proxy.write(new TextEncoder().encode(`CONNECT localhost:${port} HTTP/1.1\r\n\r\n`));
    const reply = new Uint8Array(ESTABLISHED.length);
    await proxy.read(reply);
    if (new TextDecoder().decode(reply) !== ESTABLISHED) return;
  }
  await copyBothWays(client, proxy);
}

/**
 * The ports on which this relay listens for other processes: the name of each one's socket, and the listeners.
 * @type {Map<number, { name: string, listeners: Deno.Listener[] }>}
 */
const forwarded = new Map();

/** @type {(name: string, port: number) => Promise<Deno.Conn>} */
async function reachProcess(name, port) {
  const connection = await Deno.connect({ transport: "unix", path: `${portsFolder}/${name}` });
  await connection.write(new Uint8Array([port >> 8, port & 0xff]));
  return connection;
}

/** @type {(name: string) => Promise<number[]>} */
async function portsOf(name) {
  using connection = await reachProcess(name, LIST_PORTS);
  return await Promise.race([new Response(connection.readable).json(), sleep(ASK_MS).then(() => [])]);
}

/** Listens on the ports that the session's other processes listen on now, and on no others of theirs. */
async function refresh() {
  const names = [...Deno.readDirSync(portsFolder)].map(({ name }) => name).filter((name) => name !== ownName);
  const lists = await Promise.all(names.map((name) => portsOf(name).catch(() => [])));
  const wanted = new Map(names.flatMap((name, at) => lists[at].map((port) => [port, name])));
  for (const [port, { name, listeners }] of forwarded) {
    if (wanted.get(port) === name) continue;
    for (const listener of listeners) listener.close();
    forwarded.delete(port);
  }
  const taken = wanted.size > forwarded.size ? listeningPorts() : [];
  for (const [port, name] of wanted) {
    if (forwarded.has(port) || taken.includes(port)) continue;
    /** @type {Handler} */
    const carry = async (client) => {
      using process = await reachProcess(name, port);
      await copyBothWays(client, process);
    };
    forwarded.set(port, { name, listeners: LOOPBACK.flatMap((hostname) => listen(hostname, port, carry) ?? []) });
  }
}

/** @type {() => number[]} */
function listeningPorts() {
  const ports = ["tcp", "tcp6"].flatMap((table) => {
    try {
      const rows = Deno.readTextFileSync(`/proc/net/${table}`).matchAll(/^ *\d+: \w+:(\w+) \S+ 0A /gm);
      return [...rows].map(([, port]) => parseInt(port, 16));
    } catch {
      return []; // The system has no IPv6.
    }
  });
  return [...new Set(ports)];
}

/** @type {Handler} */
async function answerOtherRelay(client) {
  const head = new Uint8Array(2);
  await client.read(head);
  const port = head[0] << 8 | head[1];
  if (port === LIST_PORTS) {
    const own = listeningPorts().filter((it) => !fixedPorts.includes(it) && !forwarded.has(it));
    return void await client.write(new TextEncoder().encode(JSON.stringify(own)));
  }
  using server = await Deno.connect({ hostname: LOOPBACK[0], port })
    .catch(() => Deno.connect({ hostname: LOOPBACK[1], port }));
  await copyBothWays(client, server);
}

for (const [port, descriptor] of fixed.map((it) => it.split(":").map(Number))) {
  if (descriptor) await adopt(descriptor, (client) => carryToProxy(client, port));
  else listen(LOOPBACK[0], port, (client) => carryToProxy(client, port));
}
if (ownName !== "-") serve(Deno.listen({ transport: "unix", path: `${portsFolder}/${ownName}` }), answerOtherRelay);
if (portsFolder !== "-") await refresh().catch(() => {});
// The starter waits for this line.
console.log(String(Deno.pid));
while (portsFolder !== "-") await sleep(REFRESH_MS).then(refresh).catch(() => {});
