import assert from "node:assert/strict";
import { checkedAddresses, isPublic } from "../../../src/support/net/addresses.ts";

/** A stand-in for DNS. */
const leadingTo = (...addresses: string[]) => () => Promise.resolve(addresses);

Deno.test("only addresses of the public internet count as public", () => {
  const refused = "0.0.0.0 10.1.2.3 100.64.0.1 127.0.0.2 169.254.1.1 172.16.0.1 192.168.1.1 198.18.0.1 224.0.0.1 " +
    "255.255.255.255 :: ::1 fe80::1 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: ::a00:1 rubbish";
  assert.deepEqual(refused.split(" ").filter(isPublic), []);
  assert.ok(["8.8.8.8", "172.32.0.1", "2606:4700::1", "::ffff:8.8.8.8", "64:ff9b::808:808"].every(isPublic));
});

Deno.test("a site passes only if all of its addresses are public", async () => {
  assert.deepEqual(await checkedAddresses("a.example:443", [], leadingTo("8.8.8.8")), ["8.8.8.8"]);
  await assert.rejects(checkedAddresses("a.example:443", [], leadingTo("8.8.8.8", "10.0.0.1")), /private/);
});

Deno.test("a private address passes only for a site that is listed with its port", async () => {
  await assert.rejects(checkedAddresses("a.example:80", ["a.example:443"], leadingTo("10.0.0.1")), /private/);
  assert.deepEqual(await checkedAddresses("a.example:80", ["a.example:80"], leadingTo("10.0.0.1")), ["10.0.0.1"]);
});

Deno.test("a name with no address is an error", async () => {
  await assert.rejects(checkedAddresses("a.example:80", [], leadingTo()), /could not be resolved/);
});
