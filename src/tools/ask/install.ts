import { createHash } from "node:crypto";
import { dirname, join, relative } from "node:path";
import type { Download } from "../../config/permissions.ts";
import { LIMITS } from "../../contract/mod.ts";
import { rootMessage } from "../../support/net/errors.ts";
import { abortableFetch } from "../../support/net/fetch.ts";

export interface Installation {
  name: string;
  version: string;
  summary: string;
  download: Download;
  /** Where the program is kept. The name has the digest in it, so a changed entry is another installation. */
  program: string;
  link: string;
}

const ARCHIVE = /\.(zip|tar|tgz|tar\.(gz|xz|bz2|zst))$/i;

/** Writes a new file, and gives its SHA-256. */
async function save(body: ReadableStream<Uint8Array>, path: string): Promise<string> {
  const hash = createHash("sha256");
  let size = 0;
  const counted = new TransformStream<Uint8Array, Uint8Array>({
    transform(bytes, next): void {
      size += bytes.length;
      if (size > LIMITS.installBytes) throw new Error(`it is over the limit of ${LIMITS.installBytes} bytes`);
      hash.update(bytes);
      next.enqueue(bytes);
    },
  });
  await Deno.writeFile(path, body.pipeThrough(counted), { createNew: true, mode: 0o600 });
  return hash.digest("hex");
}

async function download({ url, sha256 }: Download, path: string, signal: AbortSignal): Promise<void> {
  let digest: string;
  try {
    const response = await abortableFetch(url, { signal, headers: { "Accept-Encoding": "identity" } });
    if (!response.ok) await response.body?.cancel();
    if (!response.ok || !response.body) throw new Error(`the server answered ${response.status}`);
    digest = await save(response.body, path);
  } catch (error) {
    throw new Error(`The download from ${new URL(url).host} failed: ${rootMessage(error)}.`);
  }
  if (digest !== sha256) {
    throw new Error(`The download's SHA-256 digest is ${digest}, not the catalogue's ${sha256}. Nothing was kept.`);
  }
}

/** Takes the one member through a pipe, so no name in the archive can place a file. */
async function extract(archive: string, zip: boolean, member: string, to: string, signal: AbortSignal): Promise<void> {
  const [program, flags] = zip ? ["unzip", "-p"] : ["tar", "-xOf"];
  const io = { stdin: "null", stdout: "piped", stderr: "null" } as const;
  // The system's own programs only: they run unconfined, and the server's PATH may have a folder that an agent writes.
  const env = { PATH: "/usr/bin:/bin:/usr/local/bin:/run/current-system/sw/bin" };
  const child = new Deno.Command(program, {
    args: [flags, archive, member],
    cwd: "/",
    env,
    clearEnv: true,
    signal,
    ...io,
  })
    .spawn();
  await save(child.stdout, to);
  if ((await child.status).success && (await Deno.stat(to)).size > 0) return;
  throw new Error(`${program} could not take ${member} from the archive. Set path in the catalogue's entry.`);
}

/** Downloads, checks and links a program. It appears whole or not at all, so this is safe to repeat. */
export async function install(installation: Installation, cancel: AbortSignal): Promise<void> {
  const { name, download: source, program, link } = installation;
  const signal = AbortSignal.any([cancel, AbortSignal.timeout(LIMITS.installSeconds * 1000)]);
  const programs = dirname(dirname(program));
  await Deno.mkdir(programs, { recursive: true, mode: 0o700 });
  const draft = await Deno.makeTempDir({ dir: programs, prefix: ".draft-" });
  try {
    let file = join(draft, "download");
    await download(source, file, signal);
    const kind = ARCHIVE.exec(new URL(source.url).pathname)?.[1]?.toLowerCase();
    if (kind || source.path) {
      await extract(file, kind === "zip", source.path ?? name, file = join(draft, "program"), signal);
    }
    await Deno.chmod(file, 0o755);
    for (const path of [program, link]) await Deno.mkdir(dirname(path), { recursive: true });
    await Deno.rename(file, program);
    await Deno.symlink(relative(dirname(link), program), join(draft, "link"));
    await Deno.rename(join(draft, "link"), link);
  } finally {
    await Deno.remove(draft, { recursive: true });
  }
}
