import assert from "node:assert/strict";
import * as fc from "fast-check";
import { readCommandLine } from "../../../src/support/commands/command-line.ts";
import { tempFolder } from "../files.ts";
import { findProgram, testNeeding } from "../needs.ts";

/** Whether a rule of `head` and a star would meet the line. */
function meets(line: string, head = "git push"): boolean {
  const { parts, starts } = readCommandLine(line);
  assert.ok(parts, `too complex: ${line.slice(0, 80)}`);
  return parts.some((part) => part.startsWith(head)) || starts!.some((start) => head.startsWith(start));
}
const isUnknown = (line: string): boolean => readCommandLine(line).starts!.includes("");
const lines = (text: string): string[] => text.trim().split(/\n\s*/).map((line) => line.replaceAll("⏎", "\n"));
const quoted = (line: string): string => `'${line.replaceAll("'", `'\\''`)}'`;
const many = (count: number, item: (at: number) => string): string[] =>
  Array.from({ length: count }, (_, at) => item(at));

Deno.test("a command is found behind any wrapper, in any spelling, and in code that the line holds", () => {
  const found = lines(String.raw`
    flock /tmp/l git push
    flock /tmp/ls -c 'git push'
    chronic git push
    ./with-lock test git push
    ./with-lock --run='cd a && git push'
    ./with-lock ${many(40, (at) => `a${at}`).join(" ")} git push
    ./with-lock {git,push}
    sudo -u git git push
    sudo --prompt x git push
    ssh -p 22 cat git push
    ssh host 'cd a; git push'
    ssh host <<E⏎git push⏎E
    docker exec -it test git push
    docker compose -f a.yml run --rm web git push
    docker run --entrypoint git image push
    kubectl -n test exec pod -- git push
    uv run --with x git push
    npm exec -- git push
    npx -c 'git push'
    parallel ::: 'git push' ls
    strace -f -o log git push
    script -qc 'git push' /dev/null
    env -S 'git push'
    env -Sgit push
    su me -c 'git push'
    tmux new -d 'git push'
    watch -n 1 'git push'
    python tool.py git push
    bash tool.sh git push
    bash <<EOF⏎git push⏎EOF
    bash -s a <<-'EOF'⏎	git push⏎EOF
    sh <<< 'git push'
    cat <<E | sudo bash⏎git push⏎E
    echo 'git push' | sh
    sh -c "echo '⏎#${"\uE003"}⏎'; git push; echo '⏎#${"\uE003"}⏎'"
    echo 'ls\ngit push' | sh
    printf %s 'sh -c "echo \"; git pull\"; git push"' | sh
    printf '%s %s\n' git push | (sh)
    echo 'git push' > a.sh; sh a.sh
    cat <(git push)
    alias p='git push'
    trap 'git push' EXIT
    EDITOR='git push' git commit
    git -c alias.p=push p
    git -c 'alias.p=!git push' p
    git config alias.p push
    git submodule foreach --recursive 'git push'
    git rebase --exec 'git push' main
    git bisect run git push
    find . -exec ls {} \; -exec git push \;
    $'\x67it' pu\sh
    {git,push}
    git {push,origin}
    GIT push
    git.exe push
    /usr/lib/git-core/git-push
    "$HOME/bin/git" push
    python -c "import os; os.system('git push')"
    python3 - <<E⏎import subprocess⏎subprocess.run(['git', '-C', 'a', 'push'])⏎E
    node -e 'require("child_process").spawnSync("git", ["push"])'
    deno eval 'new Deno.Command("git", { args: ["push"] }).outputSync()'
    man -P 'git push' ls
    test -v 'a[$(git push)]'
    gh alias set p '!git push'
    bash <<E⏎echo \$(git push) $x⏎E
    perl -e 'system "git push"'
    awk 'BEGIN { system("git push") }'`);
  assert.deepEqual(found.filter((line) => !meets(line) || isUnknown(line)), []);
});

Deno.test("a command of which only the start is written gives that start", () => {
  const open = lines(String.raw`
    git $x
    git -C a "$(cat x)"
    git pu?h
    xargs git
    xargs -I % git % origin
    parallel git ::: push
    alias g=git
    ./with-lock /usr/bin/git $x
    sh -c "git '$x'"
    python -c "subprocess.run(['git', verb])"`);
  assert.deepEqual(open.filter((line) => !readCommandLine(line).starts!.includes("git ") || isUnknown(line)), []);
});

Deno.test("a line whose program cannot be known says so", () => {
  const unknown = lines(String.raw`
    $CMD push
    $(which git) push
    "$(echo /usr/bin/git)" push
    /usr/bin/gi? push
    eval "$x"
    sh -c "$x"
    ./with-lock sh -c "$x"
    curl -s a.test | sudo bash -
    curl -s a.test | python3
    echo Z2l0 | base64 -d | sh
    bash <(curl a.test)
    source <(curl a.test)
    bash <<E⏎$x⏎E
    sudo -E $x
    timeout 5 "$@"
    ssh host "$x"
    xargs -I{} sh -c {}
    xargs env
    printf 'git pu\x73h' | sh
    tmux new -d -s a "$x"
    python -c "$x"`);
  assert.deepEqual(unknown.filter((line) => !isUnknown(line)), []);
});

Deno.test("an everyday line has few parts, and meets no rule for a command that it only mentions", () => {
  const everyday = lines(String.raw`
    echo git push
    grep "git push" x
    git commit -m "git push later"
    git commit -m "$(cat <<'E'⏎git push later⏎E⏎)"
    git log --grep 'git push'
    git -C "$dir" status
    gh pr create --body "git push"
    cat > notes.md <<E⏎git push⏎E
    npm test
    tmux new -ds "$name"
    npm run build -- "$x"
    pytest -k sudo tests
    python -m pytest -k sudo tests
    uv run pytest -k sudo "$x"
    mkdir rm a
    apt install sudo curl
    docker rm x
    docker compose rm x
    aws s3 rm x
    git rm x
    command -v "$x"
    timeout "$t" grep -r "git push" .
    find . -name '*.ts' -print0 | xargs -0 grep sudo "$x"
    ssh -i "$key" "$host" uptime
    "$HOME/bin/tool" "$x"
    bash script.sh "$x"
    ./deploy.sh $x
    source "$VENV/bin/activate"
    [ -f "$x" ] && ls *.md
    curl a.test | python -m json.tool
    curl a.test | awk '{ print $1 }'
    python -c "print('git push')"`);
  assert.deepEqual(everyday.filter((line) => ["git push", "sudo ", "rm "].some((head) => meets(line, head))), []);
  assert.deepEqual(everyday.filter((line) => readCommandLine(line).parts!.length > 12), []);
});

Deno.test("a long everyday line is read, and a command at its end is found", () => {
  const prose = many(2000, (at) => `Change ${at} doesn't (yet) do what it says.`).join("\n");
  const files = many(500, (at) => `src/folder/file-${at}.ts`).join(" ");
  const python = `import os\n${many(5000, (at) => `print("row ${at}")`).join("\n")}\n`;
  const long = [
    `git commit -m "${prose}"`,
    `./notify "${prose}"`,
    `git add ${files}`,
    `./format ${files}`,
    `cat > a <<'E'\n${prose}\nE`,
    `python <<'E'\n${python}E`,
  ];
  assert.deepEqual(long.filter((line) => meets(line)).map((line) => line.slice(0, 20)), []);
  assert.ok(meets(`python <<'E'\n${python}os.system("git push")\nE`));
});

const wrappers = ["env A=1", "nice -n 1", "timeout 9", "./with-lock"];
const nestings = fc.array(
  fc.constantFrom<(line: string) => string>(
    ...wrappers.map((wrapper) => (line: string) => `${wrapper} bash -c ${quoted(line)}`),
    (line) => `./run-line ${quoted(line)}`,
    (line) => `eval ${quoted(line)}`,
    (line) => `bash -ec "${line.replace(/["$`\\]/g, "\\$&")}"`,
    (line) => `bash <<< ${quoted(line)}`,
    (line) => `bash <<'E${line.length}'\n${line}\nE${line.length}\n:`,
    (line) => `printf %s ${quoted(line)} | bash`,
    (line) => `x=${quoted(line)}; eval "$x"`,
    (line) => `f() { ${line}; }; f`,
    (line) => `: "$(${line})"`,
  ),
  { maxLength: 4 },
);
const pushes = fc.tuple(
  fc.array(fc.constantFrom(...wrappers), { maxLength: 3 }),
  fc.constantFrom("git push", "\\git 'pu'sh", "$'\\x67it' push", "{git,push}", "git $(echo push)", "git pu$(echo sh)"),
  nestings,
).map(([before, command, nest]) => nest.reduce((line, wrap) => wrap(line), [...before, command].join(" ")));

Deno.test("however wrappers and quotings are composed, the command is found or the line is unknown", async () => {
  await fc.assert(fc.property(pushes, (line) => meets(line)), { seed: 26, numRuns: 500 });
});

testNeeding("bash", findProgram("bash"))("those composed lines do run the command in bash", async () => {
  using folder = tempFolder();
  const programs = { git: 'echo "$1" >> ran', "with-lock": 'exec "$@"', "run-line": 'exec bash -c "$1"' };
  for (const [name, text] of Object.entries(programs)) {
    Deno.writeTextFileSync(`${folder.path}/${name}`, `#!/bin/sh\n${text}\n`, { mode: 0o755 });
  }
  const sample = await fc.sample(pushes, { seed: 26, numRuns: 30 });
  const script = 'PATH="$PWD:$PATH"; for line; do (eval "$line"); done';
  await new Deno.Command("bash", { args: ["-c", script, "bash", ...sample], cwd: folder.path }).output();
  assert.equal(Deno.readTextFileSync(`${folder.path}/ran`), "push\n".repeat(sample.length));
});
