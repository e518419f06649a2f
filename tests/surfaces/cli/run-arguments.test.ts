import assert from "node:assert/strict";
import { join } from "node:path";
import { Computer } from "../../support/terminal.ts";

/** A word of the command line, or a function that makes a path in the test's own folder. */
type Argument = string | ((computer: Computer) => string);

const demo = ["run", "go", "--model", "demo"];
const out: Argument = (computer) => join(computer.root, "new", "out");
const file = (name: string, content: string): Argument => (computer) => computer.file(name, content);
const insideAFile: Argument = (computer) => join(computer.file("plain", ""), "out");

const REFUSED: Record<string, { args: Argument[]; says: RegExp }> = {
  "no task": { args: ["run"], says: /no task/ },
  "a blank task": { args: ["run", "--prompt", " "], says: /is empty/ },
  "an empty stdin as the task": { args: ["run", "-"], says: /is empty/ },
  "two tasks": { args: ["run", "--prompt", "fix", "it"], says: /give the task once/ },
  "a misspelt flag": { args: ["run", "go", "--workspce", "."], says: /Did you mean --workspace/ },
  "a misspelt command": { args: ["rnu"], says: /Did you mean run/ },
  "an unknown mode": {
    args: ["run", "go", "--approval-mode", "yes"],
    says: /ask, auto-approve, bypass-approvals, plan/,
  },
  "a negative time limit": { args: ["run", "go", "--timeout-seconds", "-1"], says: /number of seconds/ },
  "no model": { args: ["run", "go"], says: /Set model =/ },
  "a misspelt provider": { args: ["run", "go", "--model", "antropic/x"], says: /Did you mean anthropic/ },
  "no API key": { args: ["run", "go", "--model", "anthropic/x", "--out", out], says: /ANTHROPIC_API_KEY/ },
  "a missing workspace": { args: [...demo, "--workspace", "nowhere"], says: /nowhere does not exist/ },
  "a file as the workspace": { args: [...demo, "--workspace", file("plain", "")], says: /is not a folder/ },
  "an empty --workspace": { args: [...demo, "--workspace", ""], says: /--workspace is empty/ },
  "--isolated and no --out": { args: [...demo, "--isolated"], says: /--isolated needs --out/ },
  "--isolated and no --model": { args: ["run", "go", "--isolated", "--out", out], says: /--isolated needs --model/ },
  "--isolated and --server": {
    args: [...demo, "--isolated", "--out", out, "--server", "127.0.0.1:1"],
    says: /cannot go with --server/,
  },
  "--out inside a file": { args: [...demo, "--out", insideAFile], says: /cannot keep the record/ },
  "a server that is not HTTP": { args: [...demo, "--server", "ftp://127.0.0.1"], says: /--server must be a URL/ },
  "a wildcard as a site": { args: [...demo, "--allow-site", "*.example.com"], says: /not a site name/ },
  "an IP address in the sites file": {
    args: [...demo, "--allow-sites-file", file("sites", "a.test\r\n\r\n10.0.0.1\r\n")],
    says: /line 3: .*not a site name/,
  },
  "a missing sites file": { args: [...demo, "--allow-sites-file", "nowhere"], says: /cannot read --allow-sites-file/ },
  "a missing script": { args: ["run", "go", "--scripted", "nowhere"], says: /cannot read nowhere/ },
  "a script that is not JSON": {
    args: ["run", "go", "--scripted", file("a.json", '[\r\n {"text": "a",}]')],
    says: /line 2, column 15/,
  },
  "an unknown field in the script": {
    args: ["run", "go", "--scripted", file("b.json", '[{}, {"txt": "a"}]')],
    says: /script\[1\]\.txt/,
  },
  "an unknown run to resume": { args: ["run", "--resume", "../x"], says: /there is no run/ },
};

for (const [fault, { args, says }] of Object.entries(REFUSED)) {
  Deno.test(`a command line with ${fault} exits 2, says why, and creates nothing`, async () => {
    using computer = new Computer();
    const words = args.map((it) => typeof it === "string" ? it : it(computer));
    const before = Deno.readDirSync(computer.root).toArray();
    const run = await computer.run(words);
    assert.match(run.stderr, says);
    assert.partialDeepStrictEqual(run, { code: 2, stdout: "" });
    assert.deepEqual(Deno.readDirSync(computer.root).toArray(), before);
  });
}
