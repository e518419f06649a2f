import assert from "node:assert/strict";
import { allPages, type Client, persistently } from "../../src/client/mod.ts";
import { sleep } from "../../src/support/clock.ts";
import { idIn, textOf } from "../gateway/client.ts";
import { upstream } from "../gateway/upstream.ts";
import type { Random } from "../support/random.ts";

type Send = (request: Request) => Promise<Response>;

const AGENTS = 3;
const STRANDED_MS = 120_000;
/** What a person's edit adds to an amount. Each job's own amount is a whole number. */
const EDIT = 0.5;

/** An MCP server on loopback that takes long enough for kills to fall in mid-call, and the settings that gate it. */
export function gatedShop(random: Random) {
  const shop = upstream();
  shop.intercept = async (request) => void (/tools\/call/.test(await request.text()) && await sleep(random.below(300)));
  return Object.assign(shop, { settings: `\n[gateway]\nhold_seconds = 0.2\n${shop.config()}` });
}

/** One `tools/call`. Null if its server died before the result came. */
async function callTool(send: Send, url: string, token: string, name: string, args: object) {
  const request = new Request(`${url}/mcp`, {
    method: "POST",
    headers: {
      Authorization: `Bearer ${token}`,
      Accept: "application/json, text/event-stream",
      "Content-Type": "application/json",
    },
    body: JSON.stringify({
      jsonrpc: "2.0",
      id: crypto.randomUUID(),
      method: "tools/call",
      params: { name, arguments: args },
    }),
  });
  const body = await send(request).then((reply) => reply.text()).catch(() => "");
  const message = /^(?:data: )?(\{.*\})$/m.exec(body)?.[1];
  if (!message) return null;
  return JSON.parse(message).result ?? assert.fail(`The gateway answered ${message}`);
}

/**
 * Agents that pay through the gateway until `enough`, and repeat a call whose reply is lost, as a model does. Throws
 * unless each payment was made as it was approved, and again only on a yes to that. Gives counts.
 */
export async function agentsBehindGateway(
  client: Client,
  balancer: { url: string; send: Send },
  shop: ReturnType<typeof gatedShop>,
  random: Random,
  enough: () => boolean,
) {
  const { token } = await persistently(() => client.createToken({ name: "agent", scope: "gateway" }));
  const send = (tool: string, args: object) => callTool(balancer.send, balancer.url, token, tool, args);
  const answered = new Set<string>();
  const answer = async (id: string) => {
    if (!id.startsWith("req_") || answered.has(id)) return;
    answered.add(id);
    const { kind, gateway, arguments: { amount } } = await persistently(() => client.request(id));
    const edit = kind === "approval" && random.chance(0.3) && { arguments: { amount: Number(amount) + EDIT } };
    // A result that is lost on its way to the agent makes its repeat a new call, whose card says so.
    const allows = !gateway!.last_ran_at && random.chance(0.8);
    const given = allows ? { decision: "allow", ...edit } as const : { decision: "deny" } as const;
    await persistently((once) => client.resolve(id, given, once))
      .catch((error) => assert.equal(error.code, "already_closed"));
  };

  /** By job: what its agent was told in the end. */
  const told: string[] = [];
  const pay = async (amount: number) => {
    const deadline = Date.now() + STRANDED_MS;
    const answering: Promise<void>[] = [];
    for (let id = ""; !told[amount];) {
      assert.ok(Date.now() < deadline, `The payment of ${amount} is stranded.`);
      const result = await (id && random.chance(0.7) ? send("holdpoint_wait", { id }) : send("shop__pay", { amount }));
      if (!result) await sleep(50);
      else if (/holdpoint_wait/.test(textOf(result))) answering.push(answer(id = idIn(result)));
      else told[amount] = textOf(result);
    }
    await Promise.all(answering);
  };
  await Promise.all(Array.from({ length: AGENTS }, async () => {
    do await pay(told.push("") - 1); while (!enough());
  }));

  const requests = (await allPages((page) => persistently(() => client.inbox({ ...page, status: "all" }))))
    .filter(({ origin }) => origin === "gateway");
  for (const [amount, text] of told.entries()) {
    const own = requests.filter((it) => Math.floor(Number(it.arguments.amount)) === amount);
    const yeses = own.filter(({ answer }) => answer?.decision === "allow");
    const approvals = yeses.filter(({ kind }) => kind === "approval");
    const paid = shop.ran.filter((it) => Math.floor(it.amount) === amount).map((it) => it.amount);
    assert.ok(approvals.length <= 1, `the payment of ${amount} was approved twice, as if it had never run`);
    assert.ok(paid.length <= yeses.length, `${amount} was paid ${paid.length} times on ${yeses.length} yeses`);
    const approved = approvals[0]?.answer?.arguments?.amount ?? amount;
    assert.ok(paid.every((it) => it === approved), `${paid} was paid, and ${approved} was approved`);
    if (approvals.length === 0 || own.some(({ kind }) => kind === "recovery")) continue;
    assert.deepEqual(paid, [approved], `the allowed payment of ${amount} was not made: ${text}`);
    assert.equal(approvals[0].outcome?.result, `paid ${approved}`, "its result is kept");
    if (own.length === 1) assert.ok(text.endsWith(`paid ${approved}`), `its agent was told: ${text}`);
  }
  return { payments: shop.ran.length, paymentsLost: requests.filter(({ kind }) => kind === "recovery").length };
}
