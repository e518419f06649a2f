import { type Route, route } from "../src/http/route.ts";
import { callRoutes } from "./calls.ts";
import { auditRoutes } from "./audit.ts";
import { changeRoutes } from "./changes.ts";
import { chatRoutes } from "./chat.ts";
import { emailRoutes } from "./email.ts";
import { companyLoginRoutes } from "./company-login.ts";
import { eventRoutes } from "./events.ts";
import { fileRoutes } from "./files.ts";
import { grantRoutes } from "./grants.ts";
import { historyRoute } from "./history.ts";
import { inboxRoutes } from "./inbox.ts";
import { loginRoutes } from "./login.ts";
import { mcpLoginRoutes } from "./mcp-logins.ts";
import { mcpRoutes } from "./mcp.ts";
import { peopleRoutes } from "./people.ts";
import { policyRoutes } from "./policy.ts";
import { processRoutes } from "./processes.ts";
import { pushRoutes } from "./push.ts";
import { serverRoutes } from "./server.ts";
import { sessionRoutes } from "./sessions.ts";
import { ticketRoute } from "./tickets.ts";
import { tokenRoutes } from "./tokens.ts";
import { turnRoutes } from "./turns.ts";
import { webRoutes } from "./web.ts";

export const ROUTES: Route[] = [
  ...loginRoutes,
  ...companyLoginRoutes,
  ...tokenRoutes,
  ticketRoute(() => ROUTES),
  ...peopleRoutes,
  ...sessionRoutes,
  ...turnRoutes,
  ...callRoutes,
  ...eventRoutes,
  ...grantRoutes,
  ...processRoutes,
  ...changeRoutes,
  ...inboxRoutes,
  ...fileRoutes,
  ...policyRoutes,
  ...mcpRoutes,
  ...mcpLoginRoutes,
  ...auditRoutes,
  historyRoute,
  ...pushRoutes,
  ...chatRoutes,
  ...emailRoutes,
  ...serverRoutes,
  ...webRoutes,
  route({
    method: "GET",
    path: "/openapi.json",
    name: "openApi",
    access: "anyone",
    handle: async () => Response.json((await import("../src/http/openapi.ts")).openApiDocument(ROUTES)),
  }),
];
