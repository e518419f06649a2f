/** Uses `holdpoint/client` in a project that has installed the package, from Node, Deno, TypeScript and a browser. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { ROOT, textOf, writeFiles } from "../support/files.ts";
import { cleanEnv, startServer, TOKEN } from "../support/server.ts";
import { run } from "./run.ts";

const TYPESCRIPT = "typescript@6.0.3";

const PROJECT = {
  "package.json": '{"type": "module"}',
  "greet.js": `
    import { Client } from "holdpoint/client";
    export async function greet(url, token) {
      const client = new Client({ url, token });
      const { id } = await client.createSession({ script: [{ text: "hello" }] });
      await client.prompt(id, { prompt: "go" });
      for await (const frame of client.follow(id)) if (frame.type === "turn_completed") return frame.data.reply;
    }`,
  "main.js": 'import { greet } from "./greet.js"; console.log(await greet(...process.argv.slice(2)));',
  "typed.ts": `
    import { type Api, Client } from "holdpoint/client";
    const client = new Client({ url: "", token: "" });
    const request: Api.InboxRequest = await client.request("id");
    export const title: string = request.title;
    // @ts-expect-error: there is no such status.
    request.status = "lost";
    // @ts-expect-error: there is no such decision.
    await client.resolve("id", { decision: "maybe" });`,
  "chat.ts": `
    import { type ChatTransport, readUIMessageStream, type UIMessage } from "ai";
    import { type HoldpointMessage, HoldpointTransport } from "holdpoint/ai-sdk";
    export async function chat(url: string, token: string, sessionId: string) {
      const transport: ChatTransport<UIMessage> = new HoldpointTransport({ url, token: async () => token, sessionId });
      const messages: UIMessage[] = [{ id: "1", role: "user", parts: [{ type: "text", text: "go" }] }];
      const rest = { chatId: "", messageId: undefined, abortSignal: undefined };
      const stream = await transport.sendMessages({ trigger: "submit-message", messages, ...rest });
      let reply;
      for await (reply of readUIMessageStream({ stream }));
      return reply?.parts.map((part) => part.type === "text" && part.text).join();
    }
    // @ts-expect-error: there is no such status.
    export const metadata: HoldpointMessage["metadata"] = { status: "lost", notice: null };
    // @ts-expect-error: the session is missing.
    export const incomplete = () => new HoldpointTransport({ url: "", token: "" });`,
  "chat-main.js": 'import { chat } from "./chat.js"; console.log(await chat(...process.argv.slice(2)));',
};

function npmInstall(cwd: string, what: string) {
  return run("npm", ["install", "--no-audit", "--ignore-scripts", what], { cwd });
}

function deno(cwd: string, ...args: string[]) {
  return run(Deno.execPath(), args, { cwd, clearEnv: true, env: cleanEnv({ DENO_NO_PACKAGE_JSON: undefined }) });
}

/** For a project that `useClient` has made. */
export async function checkTypes(cwd: string) {
  await npmInstall(cwd, TYPESCRIPT);
  const strict = ["--noEmit", "--strict", "--module", "nodenext", "--target", "es2022"];
  await run(join(cwd, "node_modules/.bin/tsc"), [...strict, "typed.ts"], { cwd });
  await deno(cwd, "check", "typed.ts");
}

/** Adds `ai` to a project that `checkTypes` has checked, and uses `holdpoint/ai-sdk` from TypeScript. */
export async function useChat(cwd: string) {
  await npmInstall(cwd, JSON.parse(textOf(ROOT, "deno.json")).imports.ai.replace("npm:", ""));
  // The declarations of `ai` need those of Node, which a browser's project lacks.
  const strict = ["--strict", "--skipLibCheck", "--module", "nodenext", "--target", "es2022"];
  await run(join(cwd, "node_modules/.bin/tsc"), [...strict, "chat.ts"], { cwd });
  await using server = await startServer();
  const { id } = await server.session([{ text: "hello" }]);
  assert.equal(await run("node", ["chat-main.js", server.url, TOKEN, id], { cwd }), "hello\n");
}

export async function useClient(cwd: string, what: string, openProfile) {
  writeFiles(cwd, PROJECT);
  await npmInstall(cwd, what);
  await deno(cwd, "bundle", "--platform=browser", "--output=bundle.js", "greet.js");

  await using site = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, ({ url }) => {
    const [body, type] = url.endsWith(".js") ? [textOf(cwd, "bundle.js"), "javascript"] : ["<h1>Site</h1>", "html"];
    return new Response(body, { headers: { "Content-Type": `text/${type}` } });
  });
  const origin = `http://127.0.0.1:${site.addr.port}`;
  await using server = await startServer({ config: `allowed_origins = ["${origin}"]` });
  await using profile = await openProfile({ url: origin }, { token: "" });
  assert.deepEqual({
    node: await run("node", ["main.js", server.url, TOKEN], { cwd }),
    deno: await deno(cwd, "run", "--allow-net=127.0.0.1", "main.js", server.url, TOKEN),
    browser: await profile.page.evaluate(`import("/bundle.js").then((it) => it.greet("${server.url}", "${TOKEN}"))`),
  }, { node: "hello\n", deno: "hello\n", browser: "hello" });
}
