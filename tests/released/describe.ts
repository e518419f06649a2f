import { join } from "node:path";
import { z } from "zod";
import { Config } from "../../src/config/schema.ts";
import { tempFolder, writeFiles } from "../support/files.ts";
import { say } from "../support/script.ts";
import { TestServer } from "../support/server.ts";
import { describeMetrics, describeProblems, describeVariables, variablesFor } from "./behaviour.ts";
import { describeClient } from "./client.ts";
import { describeCommands } from "./commands.ts";
import { describeRoutes, type Route } from "./routes.ts";
import { type Shape, shapeOf } from "./shape.ts";

/** All that a program can have been written against. */
export interface Description {
  routes: Record<string, Route>;
  refusal: Shape;
  /** The shapes that others name. Event types and request kinds are among them. */
  shared: Record<string, Shape>;
  tools: Record<string, Shape>;
  config: Shape;
  /** By topic, statements that must stay true word for word. */
  facts: Record<string, string[]>;
}

async function describeTools(server: TestServer) {
  const session = await server.session([say("done")]);
  await session.prompt();
  const { tools } = await server.client.preamble(session.id);
  return Object.fromEntries(tools.map(({ name, parameters }) => [name, shapeOf(parameters)]));
}

function settings(table: object, prefix = ""): string[] {
  return Object.entries(table).flatMap(([key, value]) =>
    value?.constructor === Object ? settings(value, `${prefix}${key}.`) : `${prefix}${key} = ${JSON.stringify(value)}`
  );
}

/** Describes this checkout, from outside wherever it can be seen from there. */
export async function describe(): Promise<Description> {
  using folder = tempFolder();
  const database = join(folder.path, "named.db");
  const env = { ...variablesFor(database), OPENAI_BASE_URL: "http://127.0.0.1:1" };
  await using server = new TestServer({ config: 'sandbox = "off"', env });
  // The GitHub tool is offered only where there is a token for it.
  writeFiles(server.home, {
    "secrets.json": JSON.stringify({ "github:default": { token: "never-sent-anywhere", enabled: true } }),
  });
  await server.start();
  return {
    ...await describeRoutes(server),
    tools: await describeTools(server),
    config: shapeOf(z.toJSONSchema(Config, { io: "input" })),
    facts: {
      defaults: settings(Config.parse({})),
      problems: await describeProblems(server),
      variables: await describeVariables(server, database),
      metrics: await describeMetrics(server),
      commands: await describeCommands(),
      client: await describeClient(),
    },
  };
}
