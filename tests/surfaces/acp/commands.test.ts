import assert from "node:assert/strict";
import { join } from "node:path";
import { exists } from "../../support/files.ts";
import { call, calls, say } from "../../support/script.ts";
import { sharedEditor } from "./world.ts";

for (const version of [1, 2]) {
  const setUp = sharedEditor(version);

  Deno.test(`ACP ${version}: slash commands show and undo changes without calling the model`, async () => {
    const { editor, next, model, workspace } = await setUp();
    next(calls(call("write_file", { path: "new.txt", content: "hello\n" })), say("done"));
    const session = await editor.open();
    await session.set("mode", "bypass-approvals");
    await session.prompt("Write it");
    const [{ availableCommands }] = session.updates(/available_commands/);
    assert.deepEqual(availableCommands.map(({ name }) => name), ["changes", "undo", "processes"]);
    const requests = model.requests.length;
    for (const command of ["/changes", "/undo", "/processes"]) assert.equal(await session.prompt(command), "end_turn");
    assert.match(session.text(), /added: new\.txt[^]*\+hello[^]*as they were before[^]*no background processes/);
    assert.equal(exists(join(workspace, "new.txt")), false);
    assert.equal(model.requests.length, requests);
  });
}
