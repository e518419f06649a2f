// deno-lint-ignore-file no-explicit-any
import type { TestServer } from "../support/server.ts";
import { type Shape, shapeOf } from "./shape.ts";

export interface Route {
  /** Its operationId, after which generated clients name their methods. */
  operation?: string;
  status: number;
  /** The least that a caller needs. */
  access: string;
  idempotent?: boolean;
  /** The media types of the reply, other than JSON. */
  produces?: string[];
  query?: Shape;
  body?: Shape;
  reply?: Shape;
}

/** Served, but left out of /openapi.json. An installed web app keeps asking for the last three. */
const UNLISTED = ["/openapi.json", "/", "/sw.js", "/web/app.webmanifest", "/web/icons/app.png"];

/** Follows a reference to a shared parameter, body or response. */
function resolve(document: any, part: any) {
  return part?.$ref ? part.$ref.split("/").slice(1).reduce((inner: any, key: string) => inner[key], document) : part;
}

function describeOperation(document: any, operation: any): Omit<Route, "access"> {
  const parameters = (operation.parameters ?? []).map((it: any) => resolve(document, it));
  const query = parameters.filter((it: any) => it.in === "query");
  const status = Object.keys(operation.responses).find((it) => it.startsWith("2"))!;
  const { "application/json": reply, ...others } = resolve(document, operation.responses[status]).content ?? {};
  const body = resolve(document, operation.requestBody)?.content["application/json"];
  const querySchema = {
    type: "object",
    properties: Object.fromEntries(query.map((it: any) => [it.name, it.schema])),
    required: query.filter((it: any) => it.required).map((it: any) => it.name),
  };
  return {
    operation: operation.operationId,
    status: Number(status),
    ...parameters.some((it: any) => it.name.toLowerCase() === "idempotency-key") && { idempotent: true },
    ...Object.keys(others).length > 0 && { produces: Object.keys(others) },
    ...query.length > 0 && { query: shapeOf(querySchema) },
    ...body && { body: shapeOf(body.schema) },
    ...reply && { reply: shapeOf(reply.schema) },
  };
}

/** Calls the route with no token and with one of scope inbox, and sees which is let in. */
async function accessOf(server: TestServer, method: string, path: string, inboxToken: string) {
  const callers = { anyone: {}, inbox: { Authorization: `Bearer ${inboxToken}` } };
  for (const [access, headers] of Object.entries(callers)) {
    const body = method === "GET" ? undefined : "{}";
    const response = await fetch(server.url + path.replaceAll("{}", "none"), { method, headers, body });
    await response.body?.cancel();
    if (response.status !== 401 && response.status !== 403) return access;
  }
  return "admin";
}

export async function describeRoutes(server: TestServer) {
  const document = (await server.http("GET", "/openapi.json")).json;
  const { token } = await server.client.createToken({ name: "describer", scope: "inbox" });
  const routes: Record<string, Route> = {};
  for (const [template, operations] of Object.entries<any>(document.paths)) {
    // No caller sees the name of a path's parameter.
    const path = template.replace(/\{\w+\}/g, "{}");
    for (const method of ["GET", "POST", "PUT", "PATCH", "DELETE"]) {
      const operation = operations[method.toLowerCase()];
      if (!operation) continue;
      const access = await accessOf(server, method, path, token);
      routes[`${method} ${path}`] = { access, ...describeOperation(document, operation) };
    }
  }
  for (const path of UNLISTED) {
    const { status, headers } = await server.http("GET", path);
    const produces = [headers.get("content-type")!.split(";")[0]];
    routes[`GET ${path}`] = { access: await accessOf(server, "GET", path, token), status, produces };
  }
  const { responses } = document.paths["/v1/sessions"].post;
  const refusal = resolve(document, responses.default ?? responses["4XX"] ?? responses[422]);
  const shared = Object.entries(document.components.schemas).map(([name, schema]) => [name, shapeOf(schema)]);
  return {
    routes,
    refusal: shapeOf(refusal.content["application/problem+json"].schema),
    shared: Object.fromEntries(shared) as Record<string, Shape>,
  };
}
