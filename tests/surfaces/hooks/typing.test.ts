import assert from "node:assert/strict";
import { AGENTS } from "../../../src/surfaces/hooks/agents.ts";
import { describeCall } from "../../../src/surfaces/hooks/describe.ts";
import { whyNoPrompt } from "../../../src/surfaces/hooks/typing.ts";

const shell = (command: string) => ({ tool: "Bash", input: { command } });

Deno.test("Codex may not open a shell or an interpreter to type into", async () => {
  const commands = [
    ...["bash", "/bin/zsh -il", "cd app && exec sh", "env A=1 bash --norc", "sudo -i", '"$SHELL"', "bash -lc 'sh'"],
    ...["python3", "python3 -i app.py", "node", "(ls; bash) | tee log", "bash 2>&1"],
  ];
  for (const command of commands) {
    assert.match(await whyNoPrompt(AGENTS.codex, shell(command)) ?? "", /opens a prompt/, command);
  }
});

Deno.test("a shell or an interpreter that is given its code is no prompt", async () => {
  const commands = [
    ...["bash build.sh", "bash -lc 'ls'", "python3 - <<'E'\nbash\nE", "echo ls | sh", "sh < a.sh", "node --version"],
    ...["command -v node", "which python3", "python3 -m pytest", "node --test", "perl -i -pe s/a/b/ f", "git push"],
  ];
  for (const command of commands) assert.equal(await whyNoPrompt(AGENTS.codex, shell(command)), null, command);
});

Deno.test("the card of a command of Codex's says that a yes covers what is typed into it", async () => {
  const { body } = await describeCall(AGENTS.codex, { event: "PreToolUse", session: "s" }, shell("psql"));
  assert.match(body!, /types into this command/);
});
