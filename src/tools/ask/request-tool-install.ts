import { join } from "node:path";
import { z } from "zod";
import type { Config } from "../../config/schema.ts";
import { LIMITS } from "../../contract/mod.ts";
import { unlessMissing } from "../../support/files.ts";
import { messageOf } from "../../support/log.ts";
import type { Installation } from "./install.ts";
import { type Asking, Reason } from "./requesting.ts";
import { defineTool, runAgain, succeeded, type Tool } from "../tool.ts";

const PLATFORM = `${Deno.build.os}-${Deno.build.arch}`;

function installationOf(name: string, tools: Config["tools"], folder: string): Installation {
  const entry = Object.hasOwn(tools, name) ? tools[name] : undefined;
  const download = entry?.platforms[PLATFORM];
  if (!entry || !download) {
    const available = Object.keys(tools).filter((it) => tools[it]!.platforms[PLATFORM]);
    const reason = `${name} is not in the catalogue${entry ? ` for ${PLATFORM}` : ""}`;
    throw new Error(JSON.stringify({ installed: false, reason, available }));
  }
  const program = join(folder, "programs", `${name}-${entry.version}-${download.sha256}`, name);
  return { name, version: entry.version, summary: entry.summary, download, program, link: join(folder, "bin", name) };
}

function installed({ link, version }: Installation): string {
  return JSON.stringify({ installed: true, path: link, version });
}

export function requestToolInstall(catalogue: Config["tools"], folder: string): Tool {
  return defineTool({
    name: "request_tool_install",
    widensScope: true,
    description: "Ask the user to install a command-line program from their catalogue. Once installed it is on the " +
      "PATH of commands. For a name that is not in the catalogue, the result lists those that are.",
    schema: z.object({ name: z.string().trim().min(1).max(LIMITS.nameChars), reason: Reason }),

    intent({ name, reason }): Asking & { installation: Installation } {
      const installation = installationOf(name, catalogue, folder);
      const { version, summary, program, link } = installation;
      const there = unlessMissing(() => Deno.realPathSync(link) === Deno.realPathSync(program));
      if (there) return { effect: "none", result: installed(installation), installation };
      const title = `Install ${name} ${version}`;
      const ask = { kind: "install" as const, title, reason, detail: { name, version, summary } };
      return { effect: "ask", ask, subjects: [name], installation };
    },

    /** Binds consent to the version and digest that were in the catalogue when the person was asked. */
    preview: (_args, { installation: { program, download } }) =>
      Promise.resolve({ binding: { path: program, before: null, after: download.sha256 }, diff: "" }),

    async run(_args, { effect, installation }, { signal }) {
      try {
        if (effect === "ask") await (await import("./install.ts")).install(installation, signal);
        return succeeded(installed(installation));
      } catch (error) {
        signal.throwIfAborted();
        return { status: "failed", result: JSON.stringify({ installed: false, reason: messageOf(error) }) };
      }
    },
    recover: runAgain,
  });
}
