import assert from "node:assert/strict";
import { isLoopback } from "../../../src/support/net/proxy.ts";
import { cleanEnv } from "../server.ts";

const FETCH = import.meta.resolve("../../../src/support/net/fetch.ts");

Deno.test("with a proxy set, loopback goes direct, other hosts go to the proxy, and NO_PROXY is left alone", async () => {
  const answering = (text) => Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, () => new Response(text));
  await using proxy = answering("proxy");
  await using target = answering("direct");
  const urls = [`127.0.0.1:${target.addr.port}`, `localhost:${target.addr.port}`, "model.invalid"];
  const program = `import { abortableFetch } from "${FETCH}";
    for (const url of ${JSON.stringify(urls)}) console.log(await (await abortableFetch("http://" + url)).text());
    console.log(Deno.env.get("NO_PROXY"));`;
  const env = cleanEnv({ HTTP_PROXY: `http://127.0.0.1:${proxy.addr.port}`, NO_PROXY: "mine.invalid" });
  const command = new Deno.Command(Deno.execPath(), { args: ["eval", "--no-config", program], env, clearEnv: true });
  assert.equal(new TextDecoder().decode((await command.output()).stdout), "direct\ndirect\nproxy\nmine.invalid\n");
});

Deno.test("every spelling of this machine is loopback, and no name that only looks like one", () => {
  for (const host of ["127.1", "127.9.9.9:80", "[::1]", "LOCALHOST", "app.localhost", "0.0.0.0"]) {
    assert.ok(isLoopback(`http://${host}/`), host);
  }
  for (const host of ["127.0.0.1.invalid", "localhost.invalid", "notlocalhost"]) {
    assert.ok(!isLoopback(`http://${host}/`), host);
  }
});
