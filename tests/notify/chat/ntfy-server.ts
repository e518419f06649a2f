import { join } from "node:path";
import { tempFolder } from "../../support/files.ts";
import { findProgram } from "../../support/needs.ts";
import { freePort } from "../../support/postgres.ts";
import { until } from "../../support/wait.ts";

export const NTFY = findProgram("ntfy");

/** The real ntfy server, on loopback, with none of this machine's settings. */
export async function startNtfy() {
  const folder = tempFolder();
  const config = join(folder.path, "server.yml");
  const address = `127.0.0.1:${freePort()}`;
  Deno.writeTextFileSync(config, `listen-http: "${address}"\nvisitor-request-limit-exempt-hosts: "127.0.0.1"\n`);
  const options = { args: ["serve", "--config", config], clearEnv: true, stdout: "null", stderr: "null" } as const;
  const process = new Deno.Command(NTFY!, options).spawn();
  const url = `http://${address}`;
  await until("ntfy listens", () => fetch(`${url}/v1/health`).then((it) => it.text(), () => ""));

  async function events(topic: string) {
    const text = await (await fetch(`${url}/${topic}/json?poll=1`)).text();
    return text.split("\n").filter(Boolean).map((line) => JSON.parse(line));
  }
  return {
    url,
    events,
    message: (topic: string, text: string) =>
      until(`ntfy has "${text}"`, async () => (await events(topic)).find(({ message }) => message?.includes(text))),
    async [Symbol.asyncDispose]() {
      process.kill("SIGKILL");
      await process.status;
      folder[Symbol.dispose]();
    },
  };
}
