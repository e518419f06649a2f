import { LIMITS } from "../../contract/mod.ts";
import type { Change } from "../../store/change.ts";
import { sha256 } from "../../support/ids.ts";
import type { AgentsFile } from "../../tools/agents-files.ts";
import { tellModel } from "./pending-messages.ts";

/** Gives the model each of these files that it does not have yet. */
export async function tellAgentsFiles(change: Change, files: AgentsFile[]): Promise<void> {
  for (const { name, text } of files) {
    const told = change.session.told_agents_files ?? [];
    const key = sha256(name).slice(0, 12);
    if (told.includes(key)) continue;
    change.updateSession({ told_agents_files: [...told, key].slice(-LIMITS.rememberedAgentsFiles) });
    await tellModel(change, `${name} holds for the files in its folder and below:\n\n${text}\n`);
  }
}
