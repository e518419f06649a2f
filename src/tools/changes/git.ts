import { Buffer } from "node:buffer";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { LIMITS } from "../../contract/mod.ts";
import { oneLine } from "../../support/text.ts";
import { readBytes } from "../files/file-content.ts";
import { gitFolders } from "../files/git-repository.ts";
import type { GitWorkspace } from "./coverage.ts";
import type { Version } from "./version.ts";

const LF = 0x0a;
const OUTPUT_BYTES = 64 * 1024 * 1024;
const KINDS: Record<string, Version["kind"]> = { "100644": "file", "100755": "executable", "120000": "link" };
/** These outrank the workspace's .gitattributes, so that git hashes each file as it is. */
const NO_CONVERSIONS = "* -text -crlf -ident -filter -working-tree-encoding\n";

interface RunOptions {
  input?: string;
  env?: Record<string, string>;
}

async function readAtMost(stream: ReadableStream<Uint8Array>, max: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let length = 0;
  for await (const chunk of stream) {
    length += chunk.length;
    if (length > max) throw new Error("the workspace has too many files");
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

function fieldsOf(output: Buffer): string[] {
  return output.toString().split("\0").slice(0, -1);
}

function nulTerminated(paths: string[]): string {
  return paths.map((path) => `${path}\0`).join("");
}

function lines(texts: string[]): string {
  return texts.map((text) => `${text}\n`).join("");
}

/** Reads the output of `git cat-file --batch`. */
function* objectsIn(output: Buffer): Generator<[string, Uint8Array]> {
  for (let at = 0, end; (end = output.indexOf(LF, at)) >= 0;) {
    const [id, , size] = output.toString("latin1", at, end).split(" ");
    at = end + 1;
    if (size === undefined) continue;
    yield [id!, output.subarray(at, at + Number(size))];
    at += Number(size) + 1;
  }
}

/**
 * Git, run on the workspace's files with a git folder of our own. An agent can write a repository's config, hooks and
 * attributes, and these can name programs; but git reads only our folder's config, which is empty, so no filter, hook
 * or monitor exists for it. Our index has no submodules, for which git would start itself under their config. Of the
 * user's repository only objects are read, by a command that writes nothing. Paths are relative to the workspace.
 */
export class PrivateGit {
  constructor(
    private readonly place: GitWorkspace,
    private readonly folder: string,
    private readonly signal: AbortSignal,
  ) {}

  /** Makes our git folder, with an empty index. */
  async create(): Promise<void> {
    await Deno.remove(this.folder, { recursive: true }).catch(() => {});
    for (const name of ["objects", "refs", "info"]) {
      Deno.mkdirSync(join(this.folder, name), { recursive: true, mode: 0o700 });
    }
    Deno.writeTextFileSync(join(this.folder, "HEAD"), "ref: refs/heads/none\n");
    Deno.writeTextFileSync(join(this.folder, "info/attributes"), NO_CONVERSIONS);
  }

  /** Takes over the repository's .git/info/exclude. */
  async copyExcludes(): Promise<void> {
    const { common } = await gitFolders(this.place.root);
    const excludes = await readBytes(join(common, "info/exclude")).catch(() => null);
    await Deno.writeFile(join(this.folder, "info/exclude"), excludes ?? new Uint8Array());
  }

  /** The files that the user's repository tracks although it ignores their names. None if its index is unusual. */
  async trackedButIgnored(): Promise<string[]> {
    const copy = join(this.folder, "their-index");
    try {
      const index = await readBytes(join((await gitFolders(this.place.root)).own, "index"));
      if (!index) return [];
      await Deno.writeFile(copy, index);
      const args = ["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"];
      return fieldsOf(await this.#run(args, { env: { GIT_INDEX_FILE: copy } }));
    } catch {
      return [];
    } finally {
      await Deno.remove(copy).catch(() => {});
    }
  }

  /** The files that are neither in our index nor ignored. Repositories inside the workspace are left out. */
  async unindexed(): Promise<string[]> {
    const paths = fieldsOf(await this.#run(["ls-files", "-z", "--others", "--exclude-standard"]));
    return paths.filter((path) => !path.endsWith("/"));
  }

  /** The files of our index that may have changed or gone, each with the version that the index has. */
  async touched(): Promise<Map<string, Version>> {
    const fields = fieldsOf(await this.#run(["diff-files", "-z", "--raw", "--relative", "--ignore-submodules"]));
    const touched = new Map<string, Version>();
    for (let at = 0; at < fields.length; at += 2) {
      const [mode, , id] = fields[at]!.slice(1).split(" ");
      touched.set(fields[at + 1]!, { id: id!, kind: KINDS[mode!]! });
    }
    return touched;
  }

  /**
   * Hashes `paths` into our index, and keeps there those whose content the user's repository has. For those, no copy is
   * needed until they change.
   */
  async indexStored(paths: string[]): Promise<void> {
    const add = ["update-index", "--add", "--remove", "--info-only", "-z", "--stdin"];
    await this.#run(add, { input: nulTerminated(paths) });
    const entries = await this.#run(["ls-files", "-z", "--stage"]).then(fieldsOf);
    const input = lines(entries.map((entry) => entry.split(" ", 2)[1]!));
    const answers = await this.#readObjects(["--batch-check=%(objecttype)", "--buffer"], input);
    const types = answers.toString().split("\n");
    const missing = entries.filter((_, at) => types[at] !== "blob").map((it) => it.slice(it.indexOf("\t") + 1));
    if (missing.length === 0) return;
    await this.#run(["update-index", "--force-remove", "-z", "--stdin"], { input: nulTerminated(missing) });
  }

  /** Those of the contents that the user's repository still has, by id. They are fetched a few megabytes at a time. */
  async *contents(ids: string[]): AsyncGenerator<[string, Uint8Array]> {
    if (ids.length === 0) return;
    const sizes = (await this.#readObjects(["--batch-check=%(objectsize)"], lines(ids))).toString().split("\n");
    const batches: { ids: string[]; bytes: number }[] = [];
    for (const [at, id] of ids.entries()) {
      const bytes = Number(sizes[at]);
      if (Number.isNaN(bytes) || bytes > LIMITS.snapshotFileBytes) continue;
      if ((batches.at(-1)?.bytes ?? Infinity) >= LIMITS.snapshotFileBytes) batches.push({ ids: [], bytes: 0 });
      batches.at(-1)!.ids.push(id);
      batches.at(-1)!.bytes += bytes;
    }
    for (const batch of batches) yield* objectsIn(await this.#readObjects(["--batch"], lines(batch.ids)));
  }

  async #readObjects(flags: string[], input: string): Promise<Buffer> {
    const theirs = join((await gitFolders(this.place.root)).common, "objects");
    const env: Record<string, string> = existsSync(theirs) ? { GIT_OBJECT_DIRECTORY: theirs } : {};
    return await this.#run(["cat-file", ...flags], { input, env });
  }

  async #run(args: string[], { input, env }: RunOptions = {}): Promise<Buffer> {
    const { program, root, workspace } = this.place;
    this.signal.throwIfAborted();
    const child = new Deno.Command(program, {
      args,
      cwd: workspace,
      clearEnv: true,
      env: {
        GIT_DIR: this.folder,
        GIT_WORK_TREE: root,
        GIT_CONFIG_NOSYSTEM: "1",
        GIT_CONFIG_GLOBAL: "/dev/null",
        GIT_ATTR_NOSYSTEM: "1",
        PATH: dirname(program),
        ...env,
      },
      stdin: input === undefined ? "null" : "piped",
      stdout: "piped",
      stderr: "piped",
    }).spawn();
    const kill = (): void => {
      try {
        child.kill("SIGKILL");
      } catch { /* It has ended. */ }
    };
    this.signal.addEventListener("abort", kill);
    try {
      const [output, errors, { success }] = await Promise.all([
        readAtMost(child.stdout, OUTPUT_BYTES),
        readAtMost(child.stderr, OUTPUT_BYTES),
        child.status,
        input !== undefined && new Blob([input]).stream().pipeTo(child.stdin).catch(() => {}),
      ]);
      this.signal.throwIfAborted();
      if (!success) throw new Error(`git ${args[0]} failed: ${oneLine(errors.toString(), 300)}`);
      return output;
    } finally {
      this.signal.removeEventListener("abort", kill);
      kill();
    }
  }
}
