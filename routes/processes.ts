import { BackgroundProcess, pageOf } from "../src/contract/mod.ts";
import { listProcesses, stopProcess } from "../src/engine/sessions/processes.ts";
import { route } from "../src/http/route.ts";

export const processRoutes = [
  route({
    method: "GET",
    path: "/v1/sessions/{id}/processes",
    name: "listProcesses",
    summary: "List a session's background processes, oldest first",
    access: "session.read",
    reply: pageOf(BackgroundProcess),
    handle: ({ services, params }) => listProcesses(services.engine, params.id),
  }),
  route({
    method: "DELETE",
    path: "/v1/sessions/{id}/processes/{process_id}",
    name: "stopProcess",
    summary: "Stop a background process, and reply once it has ended",
    access: "session.change",
    handle: ({ services, params }) => stopProcess(services.engine, params.id, params.process_id),
  }),
];
