/**
 * Makes /openapi.json. The generator of `@hono/zod-openapi` drops a released pattern, and zod's `toJSONSchema` already
 * converts the schemas.
 */
import { z } from "zod";
import * as contract from "../contract/mod.ts";
import { COOKIE } from "./authenticate.ts";
import { isStream, type Route } from "./route.ts";

type Json = Record<string, unknown>;

/** The schemas that are listed under `components` and referred to by name. */
const NAMED = [
  "Session",
  "Turn",
  "Message",
  "Call",
  "InboxRequest",
  "Event",
  "Frame",
  "Grant",
  "Token",
  "ProblemDocument",
] as const;

/** Converts zod schemas to JSON Schema, and collects the named ones that they refer to. */
class Components {
  readonly schemas: Json = {};
  readonly #names = new Map<unknown, string>(NAMED.map((name) => [contract[name], name]));

  convert(schema: z.ZodType, io: "input" | "output"): Json {
    const { $schema: _, ...json } = z.toJSONSchema(schema, {
      io,
      override: ({ zodSchema, jsonSchema }) => {
        // A later release may add fields to a reply, so clients must not reject unknown ones.
        if (io === "output" && jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
        const name = this.#names.get(zodSchema);
        if (!name || jsonSchema.$ref) return;
        this.schemas[name] ??= { ...jsonSchema };
        for (const key of Object.keys(jsonSchema)) delete jsonSchema[key];
        jsonSchema.$ref = `#/components/schemas/${name}`;
      },
    });
    return json;
  }
}

function parameters(route: Route, components: Components): Json[] {
  const { path, query, idempotent } = route;
  const text = { type: "string" };
  const list: Json[] = [];
  for (const [, name] of path.matchAll(/\{(\w+)\}/g)) list.push({ name, in: "path", required: true, schema: text });
  if (query) {
    const fields = components.convert(query, "input").properties as Json;
    for (const [name, schema] of Object.entries(fields)) list.push({ name, in: "query", schema });
  }
  if (isStream(route)) list.push({ name: "ticket", in: "query", schema: text });
  if (idempotent) list.push({ name: "Idempotency-Key", in: "header", schema: text });
  return list;
}

function requestBody(body: z.ZodType, components: Components): Json {
  return {
    // A missing body is read as `{}`, so a body is required exactly when `{}` would be refused.
    required: !body.safeParse({}).success,
    content: { "application/json": { schema: components.convert(body, "input") } },
  };
}

function responses({ reply, produces, status, otherStatuses = {} }: Route, components: Components): Json {
  const content: Json = {};
  if (reply) content["application/json"] = { schema: components.convert(reply, "output") };
  if (produces === "text/event-stream") content[produces] = { schema: components.convert(contract.Frame, "output") };
  else if (produces) content[produces] = {};

  const problem = { schema: components.convert(contract.ProblemDocument, "output") };
  const refused = { description: "Refused", content: { "application/problem+json": problem } };
  if (!reply && !produces) return { [status ?? 204]: { description: "Done" }, default: refused };
  const others = Object.entries(otherStatuses).map(([other, description]) => [other, { description, content }]);
  return { [status ?? 200]: { description: "Done", content }, ...Object.fromEntries(others), default: refused };
}

function operation(route: Route, components: Components): Json {
  return {
    operationId: route.name,
    summary: route.summary,
    security: route.access === "anyone" ? [] : undefined,
    parameters: parameters(route, components),
    requestBody: route.consumes
      ? { content: { [route.consumes]: {} } }
      : route.body && requestBody(route.body, components),
    responses: responses(route, components),
  };
}

export function openApiDocument(routes: Route[]): Json {
  const components = new Components();
  const paths: Record<string, Json> = {};
  for (const route of routes) {
    if (!route.summary) continue;
    paths[route.path] = { ...paths[route.path], [route.method.toLowerCase()]: operation(route, components) };
  }
  return {
    openapi: "3.1.0",
    info: { title: "Holdpoint", version: contract.VERSION },
    security: [{ token: [] }, { login: [] }],
    paths,
    components: {
      schemas: components.schemas,
      securitySchemes: {
        token: { type: "http", scheme: "bearer" },
        login: { type: "apiKey", in: "cookie", name: COOKIE },
      },
    },
  };
}
