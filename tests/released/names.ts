// deno-lint-ignore-file no-explicit-any
/** Every name that this checkout offers to programs, by where it is offered. */
import { Command } from "commander";
import { z } from "zod";
import * as clientModule from "../../src/client/mod.ts";
import { Config } from "../../src/config/schema.ts";
import { main } from "../../src/surfaces/cli/program.ts";
import { inOwnProcess } from "../support/own-process.ts";
import { call, calls, say } from "../support/script.ts";

export type Names = Record<string, string[]>;

/** The fields and fixed values anywhere in a JSON Schema or a part of an OpenAPI document, short of what it refers to. */
function namesIn(schema: any): string[] {
  if (typeof schema !== "object" || schema === null) return [];
  const { properties = {}, enum: values = [], const: value, ...rest } = schema;
  const own = [...Object.keys(properties), ...values, value].filter((name) => typeof name === "string");
  return [...own, ...[...Object.values(properties), ...Object.values(rest)].flatMap(namesIn)];
}

function apiNames({ paths, components }: any): Names {
  const names: Names = { routes: [] };
  for (const [template, operations] of Object.entries<any>(paths)) {
    for (const [method, { parameters = [], requestBody, responses }] of Object.entries<any>(operations)) {
      // No caller sees the name of a path's parameter.
      const route = `${method.toUpperCase()} ${template.replace(/\{\w+\}/g, "{}")}`;
      const query = parameters.filter((it: any) => it.in === "query");
      names.routes.push(route);
      names[`${route} takes`] = [...query.map((it: any) => it.name), ...namesIn([query, requestBody])];
      names[`${route} gives`] = namesIn(responses);
    }
  }
  for (const [name, schema] of Object.entries(components.schemas)) names[name] = namesIn(schema);
  return names;
}

async function serverNames(): Promise<Names> {
  // The GitHub tool is offered only where there is a token for it.
  const secrets = JSON.stringify({ "github:default": { token: "never-sent-anywhere", enabled: true } });
  await using server = await inOwnProcess("", { "secrets.json": secrets });
  // The metrics of model calls appear only once a turn has run.
  const session = await server.session([calls(call("list_files")), say("done")]);
  await session.prompt();
  const { tools } = await server.client.preamble(session.id);
  return {
    ...apiNames(await (await server.get("/openapi.json")).json()),
    metrics: (await (await server.get("/metrics")).text()).match(/(?<=^# TYPE )\w+/gm)!,
    tools: tools.map(({ name }) => name),
    ...Object.fromEntries(tools.map(({ name, parameters }) => [`the tool ${name}`, namesIn(parameters)])),
  };
}

function namesOfCommand(command: Command, path: string): Names {
  const flags = command.options.flatMap(({ long, short, argChoices = [] }) => [long, short, ...argChoices]);
  const choices = command.registeredArguments.flatMap(({ argChoices = [] }) => argChoices);
  const own = [...command.commands.map((it) => it.name()), ...flags, ...choices].filter((it) => it !== undefined);
  return Object.assign({ [path]: own }, ...command.commands.map((it) => namesOfCommand(it, `${path} ${it.name()}`)));
}

/** Has `main` declare its commands, and looks at them in place of running one. */
async function commandNames(): Promise<Names> {
  const { parseAsync } = Command.prototype;
  let names: Names = {};
  Command.prototype.parseAsync = function () {
    names = namesOfCommand(this, this.name());
    return Promise.resolve(this);
  };
  await main([]).finally(() => Command.prototype.parseAsync = parseAsync);
  return names;
}

export async function offeredNames(): Promise<Names> {
  return {
    ...await serverNames(),
    ...await commandNames(),
    "config.toml": namesIn(z.toJSONSchema(Config, { io: "input" })),
    "holdpoint/client": [...Object.keys(clientModule), ...Object.getOwnPropertyNames(clientModule.Client.prototype)],
  };
}

/** What documented.txt lists, by where each name is offered. */
export function documentedNames(): Record<string, string[]> {
  const lines = Deno.readTextFileSync(new URL("./documented.txt", import.meta.url)).trimEnd().split("\n");
  return Object.fromEntries(lines.map((line) => line.split(": ")).map(([where, names]) => [where, names.split(", ")]));
}
