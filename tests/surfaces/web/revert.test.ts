import assert from "node:assert/strict";
import { assertAccessible, browserTest, button, PHONE, sees, sharedBrowser } from "../../support/browser.ts";
import { exists, writeFiles } from "../../support/files.ts";
import { shell } from "../../support/script.ts";
import { sharedProjects, write } from "../../tools/changes/project.ts";

const project = sharedProjects();
const openProfile = sharedBrowser();

browserTest("Revert lists the files first, lets one be kept, says what it leaves, and can be undone", async () => {
  const it = await project({ ".gitignore": ".env\n" });
  await it.turn(shell("echo >chapter.md; echo >.env"), write("new.js", "js\n"));
  const present = () => ["chapter.md", "new.js"].filter((path) => exists(it.at(path)));
  await using profile = await openProfile(it.server, PHONE);
  const { page } = profile;
  await profile.go(`#/sessions/${it.session.id}`);
  await page.getByRole("link", { name: "Changes", exact: true }).click();
  await button(page, "Revert").click();
  const dialog = page.getByRole("dialog");
  await sees(dialog, /Not recorded, so a revert leaves it: \.env/);
  await dialog.getByRole("checkbox", { name: /chapter\.md.*while a command ran/ }).uncheck();
  await dialog.getByRole("checkbox", { name: "Remove new.js", exact: true }).waitFor();
  await assertAccessible(page);
  assert.deepEqual(present(), ["chapter.md", "new.js"]);

  await button(dialog, "Revert 1 file").click();
  await sees(page, "Partly reverted");
  await sees(page, (await it.changes(it.session.turnId)).reverted!.set_aside[0]);
  assert.deepEqual(present(), ["chapter.md"]);
  await button(page, "Undo revert").click();
  await sees(page, "+js");
  assert.deepEqual(present(), ["chapter.md", "new.js"]);
});

browserTest("Changes has true counts and labels, however many turns came after", async () => {
  const it = await project({ "run.sh": "one\n" });
  await it.turn(shell("seq 300000 >long.txt; printf 'a\\0b' >new.bin; echo two >>run.sh; chmod +x run.sh"));
  for (let count = 0; count < 11; count++) await it.turn();
  await using profile = await openProfile(it.server, PHONE);
  const { page } = profile;
  await profile.go(`#/sessions/${it.session.id}/changes`);
  const heading = async (name: string) => {
    const parts = page.getByRole("group", { name }).locator("header > *");
    await parts.first().waitFor();
    return parts.allTextContents();
  };
  await sees(page, "The middle of this diff is left out");
  assert.deepEqual(await heading("long.txt"), ["long.txt", "new file", "+300,000", "−0"]);
  assert.deepEqual(await heading("new.bin"), ["new.bin", "new binary file"]);
  assert.deepEqual(await heading("run.sh"), ["run.sh", "made executable", "+1", "−0"]);
  await assertAccessible(page);
});

browserTest("every file that blocks a revert or its undo is named, and the others can go ahead", async () => {
  const names = ["a.txt", "b.txt", "c.txt", "d.txt", "e.txt"];
  const it = await project(Object.fromEntries(names.map((name) => [name, "old"])));
  await it.turn(shell("for name in *.txt; do printf new >$name; done"));
  writeFiles(it.root, { "a.txt": "mine", "b.txt": "mine" });
  await using profile = await openProfile(it.server, PHONE);
  const { page } = profile;
  await profile.go(`#/sessions/${it.session.id}/changes`);
  const blockers = async () => {
    await page.getByRole("alert").waitFor();
    return page.getByRole("alert").getByRole("listitem").allTextContents();
  };
  await button(page, "Revert").click();
  await button(page, "Revert 5 files").click();
  assert.deepEqual(await blockers(), ["a.txt", "b.txt"]);
  await assertAccessible(page);
  await button(page, "Keep what has changed").click();
  await button(page, "Revert 3 files").click();
  await sees(page.getByRole("group", { name: "e.txt" }), "reverted");

  writeFiles(it.root, { "c.txt": "mine", "d.txt": "mine" });
  await button(page, "Undo revert").click();
  assert.deepEqual(await blockers(), ["c.txt", "d.txt"]);
  await button(page, "Undo it for the other files").click();
  await sees(page.getByRole("group", { name: "e.txt" }), "+new");
  assert.deepEqual(names.map(it.text), ["mine", "mine", "mine", "mine", "new"]);
});
