import { join } from "node:path";
import { tempFolder } from "./files.ts";
import { findProgram } from "./needs.ts";
import { freePort } from "./postgres.ts";
import { until } from "./wait.ts";

export const MAILPIT = findProgram("mailpit");

/** A real SMTP server on loopback, which keeps what it is sent and relays nothing. */
export async function startMailpit({ args = [] as string[], port = freePort() } = {}) {
  const folder = tempFolder();
  const address = `127.0.0.1:${freePort()}`;
  const own = ["--listen", address, "--smtp", `127.0.0.1:${port}`, "--database", join(folder.path, "mail.db")];
  const process = new Deno.Command(MAILPIT!, {
    args: [...own, "--disable-version-check", "--smtp-disable-rdns", ...args],
    clearEnv: true,
    stdout: "null",
    stderr: "null",
  }).spawn();
  const api = async (path: string) => (await fetch(`http://${address}/api/v1/${path}`)).json();
  const connects = () => Deno.connect({ hostname: "127.0.0.1", port }).then((it) => (it.close(), true));
  await until("Mailpit listens", () => api("messages").then(connects).catch(() => false));

  /** The mails to an address, oldest first, as Mailpit's API gives them, with their `headers` and their `link`. */
  async function mails(to: string) {
    const { messages } = await api("messages?limit=1000");
    const theirs = messages.filter(({ To }) => To.some(({ Address }) => Address === to)).reverse();
    return await Promise.all(theirs.map(async ({ ID }) => {
      const mail = await api(`message/${ID}`);
      return { ...mail, headers: await api(`message/${ID}/headers`), link: /^http\S+/m.exec(mail.Text)?.[0] };
    }));
  }
  return {
    port,
    smtpUrl: `smtp://127.0.0.1:${port}`,
    mails,
    /** Waits for a mail to `to` whose text part holds `text`. */
    mail: (to: string, text = "") =>
      until(`${to} has a mail with "${text}"`, async () => (await mails(to)).find(({ Text }) => Text.includes(text))),
    async [Symbol.asyncDispose]() {
      process.kill("SIGKILL");
      await process.status;
      folder[Symbol.dispose]();
    },
  };
}
