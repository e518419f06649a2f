import { type Command, Option } from "commander";
import { DB, examples, JSON_OUT, SERVER } from "../options.ts";

const SINCE = ["--since <when>", "an age, or a date or time in UTC", "30d"] as const;

export function addPolicyCommands(holdpoint: Command, exit: (code: number) => void): void {
  const policy = holdpoint.command("policy").description("Show, reload and try the rules and approvers")
    .addHelpText(...examples(
      "holdpoint policy check run_shell --command 'git push'",
      "holdpoint policy replay new.toml && cp new.toml ~/.holdpoint/config.toml && holdpoint policy reload",
    ));
  policy.command("show").description("Print the policy in force, as TOML. With no server, the database's last one")
    .option(...JSON_OUT).option(...SERVER).addOption(new Option(...DB).conflicts("server"))
    .action(async (options) => await (await import("./show.ts")).show(options));
  policy.command("reload").description("Put the policy of config.toml in force. A bad file changes nothing")
    .option(...JSON_OUT).option(...SERVER)
    .action(async (options) => await (await import("./show.ts")).reload(options));
  policy.command("check").description("Say what would happen to a call, and why").argument("<tool>")
    .option("--arguments <json>", "its arguments, as a JSON object").option(
      "--command <line>",
      "the command that it runs",
    )
    .option("--path <path>", "the file that it acts on").option("--person <name>", "who makes the call")
    .addOption(
      new Option("--origin <origin>", "who brings it").choices(["agent", "outside", "gateway"]).default("agent"),
    )
    .option(...JSON_OUT).option(...SERVER)
    .action(async (tool, options) => await (await import("./check.ts")).check(tool, options));
  policy.command("replay").description("Say what a file's policy would have changed among past calls")
    .argument("<file>", "written as config.toml is").option(...SINCE).option(...JSON_OUT).option(...SERVER)
    .addHelpText("after", "\nExit: 1 if it would let through a call that a person denied, 2 if the file is bad.")
    .action(async (file, options) => exit(await (await import("./replay.ts")).replay(file, options)));
  policy.command("suggest").description("Print allow rules for what people were often asked, and never refused")
    .option(...SINCE).option(...JSON_OUT).option(...SERVER)
    .action(async (options) => await (await import("./suggest.ts")).suggest(options));
}
