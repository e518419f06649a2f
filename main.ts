import { main } from "./src/surfaces/cli/program.ts";

// Exits outright, since a library's idle handle must not keep a finished command alive.
Deno.exit(await main(Deno.args));
