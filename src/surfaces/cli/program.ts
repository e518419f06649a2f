import { Command, CommanderError, InvalidArgumentError, Option } from "commander";
import { VERSION } from "../../contract/version.ts";
import { stackOf } from "../../support/log.ts";
import { nearest } from "../../support/text.ts";
import { addHookCommands } from "../hooks/command.ts";
import { addChangeCommands } from "./changes-command.ts";
import { explain } from "./explain.ts";
import { usage } from "./failure.ts";
import { addMcpCommands } from "./mcp/command.ts";
import { collect, DB, examples, JSON_OUT, MODEL, SCRIPTED, SERVER } from "./options.ts";
import { addPolicyCommands } from "./policy/command.ts";

/** Each command's code is loaded only when it is the one asked for. */

type Exit = (code: number) => void;

function port(text: string): number {
  if (!/^\d{1,5}$/.test(text) || Number(text) > 65535) throw new InvalidArgumentError("It must be from 0 to 65535.");
  return Number(text);
}

function seconds(text: string): number {
  if (!/^\d{1,9}(\.\d+)?$/.test(text)) throw new InvalidArgumentError("It must be a number of seconds, or 0 for none.");
  return Number(text);
}

function quorum(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("It must be a whole number, 1 or more.");
  return Number(text);
}

function addRun(holdpoint: Command, exit: Exit): void {
  const modes = new Option("--approval-mode <mode>", "what runs unasked (default: ask)");
  holdpoint.command("run").summary("Run one task, start to finish")
    .description("Run one task, start to finish. The reply goes to stdout, and progress and cards to stderr.")
    .argument("[task...]", "the task, or - to read it from stdin")
    .option("--prompt <text>", "the same, as a flag")
    .option("--workspace <dir>", "the folder to work in (default: the current one)")
    .option(...MODEL).option(...SCRIPTED)
    .addOption(modes.choices(["ask", "auto-approve", "bypass-approvals", "plan", "sandboxed"]))
    .option("--allow <rule>", "a call that needs no approval, such as 'run_shell(npm test *)' (repeatable)", collect)
    .option("--auto-answer", "answer questions and decline folder requests by rule; approvals still ask")
    .option("--timeout-seconds <n>", "0 is none; waiting for a person does not count", seconds, 1800)
    .option("--allow-site <site>", "a site that commands may reach (repeatable)", collect)
    .option("--allow-sites-file <file>", "more of them, one a line, with # for comments", collect)
    .option("--isolated", "read no config.toml or secrets.json, only the environment; needs --out and --model")
    .option("--json", "print the run's summary as JSON, in place of the reply")
    .option("--output-schema <file>", "a JSON Schema; the result must fit it, and is printed as JSON")
    .option("--fail-on-denial", "exit with 4 if the run finishes but a call was denied")
    .option("--out <dir>", "where the record goes (default: under sessions/ in the state folder)")
    .option("--server <url>", "run on a server, so that the web page or a phone can answer too")
    .option("--resume <run_id>", "continue a killed run; with a task, add a turn to any earlier run")
    .addHelpText(...examples(
      'holdpoint run --model demo "Show me how this works"',
      'holdpoint run --approval-mode auto-approve --allow-site pypi.org "Fix the tests"',
      "holdpoint run --approval-mode plan - < task.md > plan.md",
      'holdpoint run --server http://127.0.0.1:4747 "Upgrade the dependencies"',
      'holdpoint run --resume 20260114-093012-4be1c7 "Now add a test"',
    ))
    .addHelpText(
      "after",
      "\nExit: 0 finished, 1 crashed, 2 cannot run, 3 stopped early, 4 a call was denied, 130 interrupted.",
    )
    .action(async (words, options) => exit(await (await import("./run/run.ts")).run(words, options)));
}

function addInbox(holdpoint: Command, exit: Exit): void {
  const load = (): Promise<typeof import("./inbox.ts")> => import("./inbox.ts");
  const inbox = holdpoint.command("inbox").description("List pending requests; on a terminal, answer them");
  inbox.command("allow").description("Allow a request").argument("<id>")
    .option("--session", "also allow its like for the rest of the session")
    .option("--pattern <pattern>", "also allow commands like this; one of those that the request offers")
    .option("--reason <text>", "for the model and the audit trail").option(...SERVER)
    .action(async (id, _, self) => await (await load()).decide("allow", id, self.optsWithGlobals()));
  inbox.command("deny").description("Deny a request").argument("<id>")
    .option("--reason <text>", "what the model is told").option(...SERVER)
    .action(async (id, _, self) => await (await load()).decide("deny", id, self.optsWithGlobals()));
  inbox.command("reassign").description("Send a waiting request to other people, as an admin").argument("<id>")
    .requiredOption("--to <name>", "a person or a group (repeatable)", collect)
    .requiredOption("--reason <text>", "for the audit log").option(...SERVER)
    .action(async (id, _, self) => await (await load()).reassign(id, self.optsWithGlobals()));
  inbox.command("answer").description("Answer a question, or fill in a form").argument("<id>")
    .argument(
      "<text...>",
      "an option's label or number, or your own text; for a group, one for each question; for a form, NAME=VALUE",
    )
    .option(...SERVER)
    .action(async (id, texts, _, self) => await (await load()).answer(id, texts, self.optsWithGlobals()));
  inbox.option(...JSON_OUT).option("--watch", "stay, and show each request as it opens").option(...SERVER)
    .allowExcessArguments()
    .addHelpText(...examples(
      "holdpoint inbox --watch",
      "holdpoint inbox --json | jq -r '.[].id'",
      'holdpoint inbox deny ID --reason "wrong file"',
    ))
    .action(async (options, { args: [stray] }) => {
      const names = inbox.commands.map((command) => command.name());
      if (stray) throw usage(`inbox has no command "${stray}". Did you mean ${nearest(stray, names)}?`);
      exit(await (await load()).inbox(options));
    });
}

function addAsk(holdpoint: Command, exit: Exit, args: string[]): void {
  holdpoint.command("ask").summary("Ask a person from a script, and run a command once if they allow it")
    .description("Put a request in the inbox, and wait for its answer. It waits through restarts of the server.")
    .usage("<title> [options] [-- command...]")
    .argument("<title>", "what is asked, in one line").argument("[command...]", "after --: runs once, if it is allowed")
    .option("--body <text>", "more to read, shown as it is; - reads it from stdin")
    .option("--markdown", "show the body as Markdown")
    .option("--option <label...>", "makes it a question with these choices, and prints the one that is chosen")
    .option("--tool <name>", "what the policy and the card call the act")
    .option("--arguments <json>", "its arguments, which the policy sees; a command gets them in HOLDPOINT_ARGUMENTS")
    .option("--accept-edits", "go on after a person edits the arguments; only if the command or script reads them")
    .option("--diff <file>", "a unified diff to show, judged as a write to its paths from the current folder")
    .option("--attach <file>", "a file to show with it, such as a plan or a screenshot (repeatable)", collect)
    .option("--to <name>", "a person or group who must allow it (repeatable)", collect)
    .option("--quorum <n>", "how many of --to must; the policy may ask for more (default: 1)", quorum)
    .option("--for <person>", "who set the job off, and so cannot allow it")
    .option("--key <key>", "asking again with this key gives the same request, and runs no command twice")
    .option("--timeout-seconds <n>", "when the request expires; 0 is never (default: as in [timeouts])", seconds)
    .option("--valid-seconds <n>", "how long a yes can be used; 0 is for ever (default: the time limit)", seconds)
    .option("--json", "print the closed request as JSON").option(...SERVER)
    .addHelpText(...examples(
      'holdpoint ask "Ship it?" --key release-7 -- ./deploy.sh',
      'region=$(holdpoint ask "Which region?" --option eu --option us)',
      'git log -5 | holdpoint ask "Publish these?" --body - --timeout-seconds 3600 && npm publish',
    ))
    .addHelpText(
      "after",
      "\nExit: 0 allowed or answered, 10 denied, 11 expired or withdrawn, 12 claimed by another,\n13 its script, diff or attachment changed, 14 its arguments were edited, 2 usage." +
        "\nOnce a command has run, its own code.",
    )
    .action(async (title, rest, options) => {
      // The parser drops the `--`, and only what follows it is a command.
      const command = args.includes("--") ? args.slice(args.indexOf("--") + 1) : null;
      exit(await (await import("./ask/ask.ts")).ask([title, ...rest], command, options));
    });
}

function addToken(holdpoint: Command): void {
  const load = (): Promise<typeof import("./tokens.ts")> => import("./tokens.ts");
  const scope = new Option(
    "--scope <scope>",
    "inbox answers requests, service files them, gateway calls MCP tools, member is a person's own",
  );
  const token = holdpoint.command("token").description("Make, list and revoke tokens").option(...SERVER)
    .addHelpText(...examples("holdpoint token create phone", "holdpoint token create ci --scope admin"));
  token.command("create").description("Make a token, and print it this once")
    .argument("[name]", "what the audit trail calls its holder").option("--name <name>", "the same, as a flag")
    .addOption(scope.choices(["inbox", "member", "service", "gateway", "audit", "metrics", "admin"]).default("inbox"))
    .option("--person <name>", "whose token it is; scope member needs one")
    .option("--expires <when>", "a span such as 90d, or a date or time in UTC")
    .option("--callback-prefix <url>", "the URL under which its requests may be called back; also prints a secret")
    .option("--tool <name>", "for scope service: a tool whose calls it may claim (repeatable)", collect)
    .option("--mcp <name>", "for scope gateway: a server of [mcp] that it may use (repeatable; default: all)", collect)
    .option("--sessions", "for scope service: it may make sessions for the users of your product")
    .option(...JSON_OUT).option(...SERVER)
    .action(async (name, _, self) => await (await load()).create(name, self.optsWithGlobals()));
  token.command("list").description("List the tokens").option(...JSON_OUT).option(...SERVER)
    .action(async (_, self) => await (await load()).list(self.optsWithGlobals()));
  token.command("rotate").description("Give a token a new secret, and end the old one").argument("<id-or-name>")
    .option(...JSON_OUT).option(...SERVER)
    .action(async (id, _, self) => await (await load()).rotate(id, self.optsWithGlobals()));
  token.command("revoke").description("Revoke a token, and end its logins, turns and requests").argument("<id-or-name>")
    .option(...SERVER)
    .action(async (id, _, self) => await (await load()).revoke(id, self.optsWithGlobals()));
}

function addAudit(holdpoint: Command, exit: Exit): void {
  const load = (): Promise<typeof import("./audit-verify.ts")> => import("./audit-verify.ts");
  const audit = holdpoint.command("audit").description("Print the audit log, oldest first, or check it")
    .option("--since <when>", "an age such as 7d, or a date or time in UTC").option("--until <when>", "the same")
    .option("--actor <name>", "a person, or a token's name").option("--session <id>", "only this session")
    .option("--type <type>", "such as vote or request_closed").option(...JSON_OUT)
    .addOption(new Option("--csv", "print CSV").conflicts("json")).option(...SERVER)
    .addHelpText(...examples("holdpoint audit --since 7d", "holdpoint audit --type vote --csv > votes.csv"))
    .action(async (options) => await (await import("./audit.ts")).audit(options));
  audit.command("head").description("Print the newest entry's SEQ:HASH, to keep elsewhere")
    .option(...JSON_OUT).option(...SERVER)
    .action(async (_, self) => await (await load()).head(self.optsWithGlobals()));
  audit.command("verify").description("Check that no entry was changed, removed or put in")
    .argument("[file]", "an export by audit --json, or - for stdin (default: the server's log)")
    .option("--head <seq:hash>", "a head that you kept; finds a log that was cut short or rewritten")
    .option(...JSON_OUT).option(...SERVER)
    .action(async (file, _, self) => exit(await (await load()).verify(file, self.optsWithGlobals())));
}

function addPeople(holdpoint: Command): void {
  const load = (): Promise<typeof import("./people.ts")> => import("./people.ts");
  const people = holdpoint.command("people").description("Add, list and remove the people of a team").option(...SERVER)
    .addHelpText(...examples("holdpoint people add NAME --group finance --folder /srv/work/NAME"));
  const withFields = (command: Command): Command =>
    command.argument("<name>")
      .option("--group <group>", "a group that they belong to (repeatable)", collect)
      .option("--folder <dir>", "a folder of the server in which their sessions may work (repeatable)", collect)
      .option("--email <address>", "their email address")
      .option("--slack <id>", "their user id in Slack").option("--telegram <id>", "their user id in Telegram")
      .option("--ntfy-topic <topic>", "their topic in ntfy").option(...JSON_OUT).option(...SERVER);
  withFields(people.command("add").description("Add a person, and print a link that logs them in once"))
    .action(async (name, _, self) => await (await load()).add(name, self.optsWithGlobals()));
  withFields(people.command("edit").description('Replace the fields that are given; "" clears one'))
    .action(async (name, _, self) => await (await load()).edit(name, self.optsWithGlobals()));
  people.command("invite").description("Print a new link that logs a person in once").argument("<name>")
    .option(...JSON_OUT).option(...SERVER)
    .action(async (name, _, self) => await (await load()).invite(name, self.optsWithGlobals()));
  people.command("logins").description("List the browsers that are logged in").argument("[name]", "only this person's")
    .option(...JSON_OUT).option(...SERVER)
    .action(async (name, _, self) => await (await load()).logins(name, self.optsWithGlobals()));
  people.command("logout").description("End a browser's login").argument("<login-id>").option(...SERVER)
    .action(async (id, _, self) => await (await load()).logout(id, self.optsWithGlobals()));
  people.command("list").description("List the people").option(...JSON_OUT).option(...SERVER)
    .action(async (_, self) => await (await load()).list(self.optsWithGlobals()));
  people.command("link").description("Print a code that links a person's Slack or Telegram account").argument("<name>")
    .option(...JSON_OUT).option(...SERVER)
    .action(async (name, _, self) => await (await load()).link(name, self.optsWithGlobals()));
  people.command("remove").description("Remove a person, and end their tokens, turns and requests").argument("<name>")
    .option(...SERVER)
    .action(async (name, _, self) => await (await load()).remove(name, self.optsWithGlobals()));
}

function program(exit: Exit, args: string[]): Command {
  const holdpoint = new Command("holdpoint").version(VERSION).exitOverride()
    .description("Runs AI agent turns, and stops them wherever a person must decide.")
    .addHelpText(...examples('holdpoint run --model demo "Hello"', "holdpoint serve", "holdpoint run --help"));
  holdpoint.command("serve").description("Start the server")
    .option("--host <host>", "the address to listen on", "127.0.0.1")
    .option("--port <port>", "0 picks a free one", port, 4747)
    .option("--workspace <dir>", "the default workspace of sessions (default: the current folder)")
    .option(...DB).option(...MODEL).option(...SCRIPTED)
    .addHelpText(...examples("holdpoint serve --model demo", "holdpoint serve --workspace ~/src/app --port 8080"))
    .action(async (options) => await (await import("../../server/serve.ts")).serve(options));
  addRun(holdpoint, exit);
  addInbox(holdpoint, exit);
  addAsk(holdpoint, exit, args);
  holdpoint.command("sessions").description("List the server's sessions, newest first")
    .addOption(new Option("--status <status>", "only those").choices(["idle", "running", "waiting"]))
    .option("--search <text>", "only those with this in their title or task")
    .addOption(new Option("--sort <order>", "(default: created)").choices(["created", "updated"]))
    .option(...JSON_OUT).option(...SERVER)
    .action(async (options) => await (await import("./sessions.ts")).sessions(options));
  addChangeCommands(holdpoint);
  addToken(holdpoint);
  addHookCommands(holdpoint, exit);
  addMcpCommands(holdpoint);
  addPolicyCommands(holdpoint, exit);
  addAudit(holdpoint, exit);
  addPeople(holdpoint);
  holdpoint.command("doctor").description(
    "Check the model, database, sandbox and MCP servers, and say how to mend them",
  )
    .option(...MODEL).option(...DB).option("--call-model", "also ask the model for a reply, which costs a few tokens")
    .addOption(new Option("--server <url>", "ask this server instead").conflicts(["model", "db", "callModel"]))
    .option(...JSON_OUT)
    .action(async (options) => exit(await (await import("./doctor.ts")).doctor(options)));
  holdpoint.command("acp").description("Be an editor's agent, over the Agent Client Protocol on stdin and stdout")
    .option("--server <url>", "run turns on this server (default: in this process)")
    .option(...DB).option(...MODEL).option(...SCRIPTED)
    .action(async (options) => await (await import("../acp/mod.ts")).acp(options));
  holdpoint.command("backup").description("Copy the database file, also while a server is using it")
    .argument("<file>", "the copy, which must not exist yet")
    .option("--db <url>", "the database (default: holdpoint.db in the state folder)")
    .action(async (file, options) => await (await import("../../server/backup.ts")).backup(file, options));
  holdpoint.command("mark-restored").description(
    "Say that the database was restored from a copy that backup did not make",
  )
    .option(...DB)
    .action(async (options) => await (await import("../../server/backup.ts")).markRestored(options));
  return holdpoint;
}

/** Gives the exit code. */
export async function main(args: string[]): Promise<number> {
  let exitCode = 0;
  try {
    await program((code) => exitCode = code, args).parseAsync(args, { from: "user" });
    return exitCode;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    const { visible } = await import("../../support/visible.ts");
    const explained = explain(error);
    console.error("%s", `holdpoint: ${visible(explained?.message ?? stackOf(error))}`);
    return explained?.exitCode ?? 1;
  }
}
