/**
 * Runs inside the sandbox, whose network has only loopback, and carries connections to the proxy's Unix socket. It is
 * trusted with nothing: the proxy decides. Plain JavaScript, because Deno has no cache there to compile into.
 *
 * Arguments: the socket, the port that stands for the proxy, then the ports of the `localhost` sites that are granted.
 */
const [path, proxyPort, ...localPorts] = Deno.args;
const RETRY_MS = 100;
const ESTABLISHED = "HTTP/1.1 200 OK\r\n\r\n";

/**
 * While the server restarts, a new connection waits for it.
 * @returns {Promise<Deno.UnixConn>}
 */
async function reachProxy() {
  for (;;) {
    try {
      return await Deno.connect({ transport: "unix", path });
    } catch {
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}

/** @type {(from: Deno.Conn, to: Deno.Conn) => Promise<void>} */
async function copy(from, to) {
  const buffer = new Uint8Array(65_536);
  for (let got; (got = await from.read(buffer)) !== null;) {
    for (let sent = 0; sent < got;) sent += await to.write(buffer.subarray(sent, got));
  }
  await to.closeWrite();
}

/** @type {(client: Deno.Conn, port: string) => Promise<void>} */
async function carry(client, port) {
  using _ = client;
  using proxy = await reachProxy();
  if (port !== proxyPort) {
    await proxy.write(new TextEncoder().encode(`CONNECT localhost:${port} HTTP/1.1\r\n\r\n`));
    const reply = new Uint8Array(ESTABLISHED.length);
    await proxy.read(reply);
    if (new TextDecoder().decode(reply) !== ESTABLISHED) return;
  }
  const sending = copy(client, proxy).catch(() => {});
  await copy(proxy, client);
  await sending;
}

/** @type {(port: string) => Promise<void>} */
async function listen(port) {
  for await (const client of Deno.listen({ hostname: "127.0.0.1", port: Number(port) })) {
    carry(client, port).catch(() => {});
  }
}

for (const port of [proxyPort, ...localPorts]) listen(port).catch(() => {});
console.log("ready");
