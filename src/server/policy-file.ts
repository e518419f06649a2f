import { SettingsError } from "../config/file.ts";
import { isEmptyPolicy } from "../config/policy.ts";
import { configPathIn, readConfig, type Settings } from "../config/settings.ts";
import type { Actor } from "../contract/mod.ts";
import type { Engine } from "../engine/engine.ts";
import { adoptPolicy, applyPolicy } from "../engine/policy/change.ts";
import { byRule } from "../inbox/close.ts";
import type { Inbox } from "../inbox/inbox.ts";
import { loadedPolicy, type PolicyInForce } from "../policy/loaded.ts";
import { lastPolicy, lastPolicyMark } from "../store/policies.ts";
import { sleep } from "../support/clock.ts";
import { coalesce } from "../support/coalesce.ts";
import { messageOf } from "../support/log.ts";
import type { PolicyHolding } from "./policy-holders.ts";

const PAUSE_MS = 250;

/** Keeps this process to the policy of its own config.toml: at the start, at a reload, and at another's reload. */
export class PolicyFile {
  readonly #path: string;
  /** Reloads take turns, so that the last to read the file is the one that stays in force. */
  #last: Promise<unknown> = Promise.resolve();
  #isRunning = true;
  /** Of the last policy of another process that was compared with the file. */
  #comparedPosition = 0;

  constructor(
    private readonly settings: Settings,
    private readonly engine: Engine,
    private readonly inbox: Inbox,
    private readonly holder: PolicyHolding | null,
  ) {
    this.#path = configPathIn(settings.home);
  }

  /** A restore or a new machine may have the database and not the file, and must not drop the policy in silence. */
  async open({ mayBeMissing }: { mayBeMissing: boolean }): Promise<void> {
    const { engine, settings } = this;
    const last = settings.configPath === null && !mayBeMissing && await engine.store.read(lastPolicy);
    if (last && !isEmptyPolicy(last.policy)) {
      throw new SettingsError(
        `there is no ${this.#path}, and this database's last policy had rules or approvers. To print it, run ` +
          '"holdpoint policy show", with the same --db. Save it as that file, or make an empty one to do without.',
      );
    }
    await adoptPolicy(engine, engine.policy.current, byRule("start").by);
    await this.holder?.record(engine.policy.current.hash);
  }

  /** Gives the function that stops it. */
  start(): () => void {
    const { engine: { store, log } } = this;
    const warn = (error: unknown): void => {
      if (this.#isRunning) log("warn", "policy not applied", { error: messageOf(error) });
    };
    this.#apply().catch(warn);
    const follow = coalesce(async () => {
      await this.#inTurn(() => this.#follow()).catch(warn);
      await sleep(PAUSE_MS);
    });
    store.afterCommitElsewhere((news) => news.has("policy") && this.#isRunning && follow());
    return () => void (this.#isRunning = false);
  }

  async reload(actor: Actor): Promise<void> {
    await this.#inTurn(async () => await this.#adopt(await this.#read(), actor));
    await this.#apply();
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    return this.#last = this.#last.then(work, work);
  }

  #apply(): Promise<void> {
    return applyPolicy(this.engine, this.inbox, () => this.#isRunning);
  }

  async #read(): Promise<PolicyInForce> {
    const config = await readConfig(this.#path);
    if (!config) throw new SettingsError(`there is no ${this.#path}. For no policy at all, make it an empty file.`);
    return loadedPolicy(config, this.engine.store.database.now());
  }

  async #adopt(policy: PolicyInForce, actor: Actor): Promise<void> {
    await adoptPolicy(this.engine, policy, actor);
    await this.holder?.record(policy.hash);
    this.engine.log("info", "policy loaded", { hash: policy.hash });
  }

  /** One reload reaches every process whose own file says the same. Any other keeps its policy, which `doctor` shows. */
  async #follow(): Promise<void> {
    const { store, policy } = this.engine;
    const last = await store.peek(lastPolicyMark);
    if (!last || last.hash === policy.current.hash || last.position === this.#comparedPosition) return;
    this.#comparedPosition = last.position;
    const own = await this.#read();
    if (own.hash === last.hash) await this.#adopt(own, byRule("reload").by);
  }
}
