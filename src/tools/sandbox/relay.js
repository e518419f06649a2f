/**
 * Runs inside the sandbox, whose network has only loopback, and carries connections to Unix sockets: the proxy's, and
 * those of the session's background processes. It is trusted with nothing: the proxy decides, and the mounts say which
 * sockets are in sight. Plain JavaScript, because Deno has no cache there to compile into.
 *
 * Arguments: the proxy's socket; the folder of the processes' sockets, or "-"; this process's own name in that folder,
 * or "-" for a foreground command; the port that stands for the proxy; then the ports of the granted `localhost` sites.
 *
 * A client of a process's socket sends a port in two bytes, and is connected to it. Port 0 asks for the list of ports.
 */
const [proxyPath, portsFolder, ownName, ...fixed] = Deno.args;
const fixedPorts = fixed.map(Number);
const [proxyPort] = fixedPorts;
const RETRY_MS = 100;
const REFRESH_MS = 200;
const ASK_MS = 2000;
const LIST_PORTS = 0;
const LOOPBACK = ["127.0.0.1", "::1"];
const ESTABLISHED = "HTTP/1.1 200 OK\r\n\r\n";

/** @type {(ms: number) => Promise<void>} */
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** @type {(from: Deno.Conn, to: Deno.Conn) => Promise<void>} */
async function copy(from, to) {
  const buffer = new Uint8Array(65_536);
  for (let got; (got = await from.read(buffer)) !== null;) {
    for (let sent = 0; sent < got;) sent += await to.write(buffer.subarray(sent, got));
  }
  await to.closeWrite();
}

/** @type {(client: Deno.Conn, server: Deno.Conn) => Promise<void>} */
async function copyBothWays(client, server) {
  const sending = copy(client, server).catch(() => {});
  await copy(server, client);
  await sending;
}

/** @type {(listener: Deno.Listener, handle: (client: Deno.Conn) => Promise<void>) => Promise<void>} */
async function serve(listener, handle) {
  try {
    for await (const client of listener) {
      handle(client).catch(() => {}).then(() => client[Symbol.dispose]());
    }
  } catch { /* It was closed. */ }
}

/**
 * Null if the address is taken, or the system has none of its kind.
 * @type {(hostname: string, port: number, handle: (client: Deno.Conn) => Promise<void>) => Deno.Listener | null}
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

/** @type {(client: Deno.Conn, port: number) => Promise<void>} */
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
    /** @type {(client: Deno.Conn) => Promise<void>} */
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

/** @type {(client: Deno.Conn) => Promise<void>} */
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

for (const port of fixedPorts) listen(LOOPBACK[0], port, (client) => carryToProxy(client, port));
if (ownName !== "-") serve(Deno.listen({ transport: "unix", path: `${portsFolder}/${ownName}` }), answerOtherRelay);
if (portsFolder !== "-") await refresh().catch(() => {});
// The starter waits for this line.
console.log(String(Deno.pid));
while (portsFolder !== "-") await sleep(REFRESH_MS).then(refresh).catch(() => {});
