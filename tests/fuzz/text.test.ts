import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import * as fc from "fast-check";
import { Redactor } from "../../src/config/secrets.ts";
import { parseSite } from "../../src/contract/mod.ts";
import { readCommandLine } from "../../src/support/commands/command-line.ts";
import { covering, restricting } from "../support/policy.ts";
import { jsonDepth } from "../../src/support/text.ts";
import { readRequest } from "../../src/tools/sandbox/proxy.ts";
import { fuzz, textFrom } from "./fuzz.ts";

const SHELL = [..." \n;&|<>()'\"`\\${}[]#=!", "$(", "${", "$((", "<<", "a", "if ", "case ", "eval ", "sh -c ", "sudo "];

Deno.test("whatever follows a denied command, the line is refused and not allowed", async () => {
  await fuzz(fc.property(textFrom(SHELL, 30), (rest) => {
    const command = `evil now\n${rest}`;
    const intent = { effect: "command", command, cwd: "/w", line: readCommandLine(command) };
    assert.equal(restricting(["run_shell(evil now)"], "run_shell", intent, "/w"), "run_shell(evil now)");
    assert.equal(covering(["run_shell(a*)"], "run_shell", intent, "/w"), null);
  }));
});

Deno.test("a pattern that would allow a call would also deny it", async () => {
  const name = textFrom("ab./", 6, 1);
  const intent = fc.oneof(
    name.map((path) => ({ effect: "write", path: new URL(`file:///w/${path}`).pathname })),
    name.map((path) => ({ effect: "fetch", url: `https://a.b/${path}`, site: "a.b:443" })),
    textFrom("ab ;", 6, 1).map((command) => ({
      effect: "command",
      command,
      cwd: "/w",
      line: readCommandLine(command),
    })),
  );
  await fuzz(fc.property(textFrom([..."ab./*** :", "://"], 4, 1), intent, (pattern, intent) => {
    const rules = [`tool(${pattern})`];
    if (covering(rules, "tool", intent, "/w")) assert.equal(restricting(rules, "tool", intent, "/w"), rules[0]);
  }));
});

Deno.test("jsonDepth gives the depth of the parsed value", async () => {
  const depthOf = (value) =>
    value && typeof value === "object" ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;
  await fuzz(fc.property(fc.jsonValue({ stringUnit: fc.constantFrom(...'[]{}"\\a') }), (value) => {
    assert.equal(jsonDepth(JSON.stringify(value)), depthOf(value));
  }));
});

Deno.test("a site is refused by name, or becomes one host and port that read back the same", async () => {
  await fuzz(fc.property(textFrom([..."aAé.-_:/@*1 [\\#%", "a.b", "https://", ":80"], 6), (text) => {
    let site;
    try {
      site = parseSite(text);
    } catch (error) {
      return assert.match(error.message, /is not a site name/);
    }
    assert.match(site, /^[a-z0-9_.-]+:[1-9]\d*$/);
    assert.equal(parseSite(site), site);
  }));
});

Deno.test("the proxy forwards a request only with one Host, which is that of the site it checked", async () => {
  const target = textFrom([..."a.:/@#?\\1", "b.test", ":80"], 6);
  const header = textFrom(["Host:", "host:", "Proxy-A:", "X:", " ", "c.test"], 3, 1);
  await fuzz(fc.property(target, fc.array(header, { maxLength: 3 }), (target, headers) => {
    const request = readRequest([`GET http://${target} HTTP/1.1`, ...headers].join("\r\n"));
    if (!request) return;
    const hosts = request.forward.split("\r\n").filter((line) => /^host:/i.test(line));
    assert.equal(hosts.length, 1);
    const { hostname, port } = new URL(`http://${hosts[0].slice("Host: ".length)}`);
    assert.equal(request.site, `${hostname.replace(/\.$/, "")}:${port || 80}`);
    assert.equal(request.forward.indexOf("\r\n\r\n"), request.forward.length - 4);
  }));
});

Deno.test("a safe cut is never inside a secret", async () => {
  const secrets = ["abababab", "aabbaabbé"];
  const redactor = new Redactor(secrets);
  await fuzz(fc.property(textFrom([...secrets, "a", "b", " "]), fc.nat(), (text, wanted) => {
    const bytes = Buffer.from(text);
    const at = wanted % (bytes.length + 1);
    const cut = redactor.safeCut(bytes, at);
    assert.ok(cut >= 0 && cut <= at);
    for (const secret of secrets.map((it) => Buffer.from(it))) {
      const around = bytes.subarray(Math.max(0, cut - secret.length + 1), cut + secret.length - 1);
      assert.ok(!around.includes(secret));
    }
  }));
});
