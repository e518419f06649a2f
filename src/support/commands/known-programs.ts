/** What is known of how programs treat their arguments. One that is not here may run any of them. */

function names(list: string): RegExp {
  return new RegExp(`^(${list.trim().split(/\s+/).join("|")})$`);
}

/** Programs that run neither their arguments nor their input. */
export const RUNS_NOTHING = names(`
  echo printf [ef]?grep rg ag cat tac bat head tail less more wc sort uniq cut tr tee diff cmp comm paste column nl jq yq
  ls tree stat file du df man info help which whereis whatis type cd pushd popd pwd mkdir rmdir rm cp mv ln touch chmod
  chown chgrp basename dirname realpath readlink mktemp test \\[ true false : sleep date seq kill pkill killall pgrep ps
  id groups usermod useradd adduser passwd getent export declare local readonly unset set read exit return shift wait
  curl wget ping dig base64 md5sum sha\\d+sum g?unzip g?zip pytest jest vitest eslint prettier tsc ruff mypy black
  apt apt-get apt-cache dpkg dnf yum apk pacman pip[\\d.]* systemctl journalctl`);

/** Programs whose first operand is a subcommand, and so no program. */
export const TOOLS = names(`
  gh glab hg svn npm pnpm yarn bun deno cargo rustup go uv poetry pipenv pdm hatch pixi pipx conda (micro)?mamba bundle
  gem composer dotnet docker(-compose)? podman nerdctl kubectl oc helm terraform aws gcloud az brew mise asdf direnv`);
/** Their subcommands that run nothing that the line names. */
export const QUIET_SUBCOMMANDS = names(`
  i install uninstall add remove rm rmi delete test build get describe logs ps ls list show view info search pull push
  commit pr mr issue release repo api s3 fmt lint check`);
export const CONTAINER_TOOLS = names("docker(-compose)? podman nerdctl kubectl oc");
/** Tools whose `run` is followed by a command, and not by the name of a task or a file. */
export const RUNS_COMMANDS = names("uv poetry pipenv pdm hatch pixi pipx conda (micro)?mamba");

export const SHELL_PROGRAMS = names("(ba|da|z|k|mk|a|fi|t?c)?sh pwsh powershell");
export const LANGUAGES = names(`
  (python|pypy|ipython|ruby|perl|php|lua)[\\d.]* node nodejs tsx ts-node rscript julia osascript expect tclsh [gmn]?awk`);

export interface Wrapper {
  /** Its options that take the next word as their value. */
  valued: RegExp;
  /** How many operands come before the command. */
  operands: number;
  /** Set if it may join the command's words and give them to a shell. */
  joins?: true;
  /** Set if, without a command, it may run its input. */
  readsInput?: true;
}

function wrapper(valued: string, more: Partial<Wrapper> = {}): Wrapper {
  return { valued: names(valued), operands: 0, ...more };
}

export const IN_CONTAINER = wrapper(
  `-[eunvpwcfl] --(env|env-file|user|workdir|volume|mount|name|network|publish|platform|label|entrypoint|namespace|container)`,
  { operands: 1 },
);
export const IN_PROJECT = wrapper(
  "-[npw] --(with|python|project|directory|package|extra|group|name|prefix|from|env-file)",
);
export const IN_TMUX = wrapper("-[dAPhv]*[cefFlnstxy]", { joins: true });

const WRAPPER_TABLE: [RegExp, Wrapper][] = [
  [names("sudo doas pkexec run0"), wrapper("-[A-Za-z]?[ugCDpRrTtU] --(user|group|chdir)", { readsInput: true })],
  [names("env"), wrapper("-[uCP] --(unset|chdir)")],
  [names("command builtin exec nohup setsid busybox chronic unbuffer noglob caffeinate"), wrapper("-[aw]")],
  [names("nice ionice stdbuf"), wrapper("-[ncioep] --(adjustment|class)")],
  [names("time"), wrapper("-[fo] --(format|output)")],
  [names("g?timeout"), wrapper("-[sk] --(signal|kill-after)", { operands: 1 })],
  [names("flock"), wrapper("-[wE] --(timeout|wait)", { operands: 1 })],
  [names("chroot taskset chrt gosu su-exec"), wrapper("--userspec", { operands: 1, readsInput: true })],
  [names("[sl]trace"), wrapper("-[eopsuEP]")],
  [
    names("unshare nsenter systemd-run fakeroot firejail xvfb-run"),
    wrapper("-t --(target|unit)", { readsInput: true }),
  ],
  [names("xargs"), wrapper("-[aIdEnLPsJ] --(arg-file|delimiter|max-args|max-procs)")],
  [names("parallel"), wrapper("-[ajnNIS] --(jobs|joblog)", { joins: true, readsInput: true })],
  [names("watch"), wrapper("-n --interval", { joins: true })],
  [names("ssh"), wrapper("-[BbcDEeFIiJLlmOoPpRSWw]", { operands: 1, joins: true, readsInput: true })],
  [names("npx pnpx bunx uvx"), IN_PROJECT],
];

export function wrapperNamed(program: string): Wrapper | undefined {
  return WRAPPER_TABLE.find(([name]) => name.test(program))?.[1];
}

export function isFamiliar(program: string): boolean {
  return program === "git" || wrapperNamed(program) !== undefined ||
    [RUNS_NOTHING, TOOLS, SHELL_PROGRAMS, LANGUAGES].some((kind) => kind.test(program));
}
