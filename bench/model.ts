import { fileURLToPath } from "node:url";

/** The model of `model-main.ts`, in a process of its own. */
export class Model {
  private constructor(private readonly process: Deno.ChildProcess, readonly url: string) {}

  static async start(): Promise<Model> {
    const args = ["run", "-A", "--no-check", fileURLToPath(new URL("model-main.ts", import.meta.url))];
    const process = new Deno.Command(Deno.execPath(), { args, stdin: "piped", stdout: "piped" }).spawn();
    const { value } = await process.stdout.getReader().read();
    return new Model(process, `http://127.0.0.1:${new TextDecoder().decode(value).trim()}/v1`);
  }

  /** When the latest request arrived, by `wallClock`, and its size. */
  async latestCall(): Promise<{ at: number; bytes: number }> {
    return await (await fetch(this.url)).json();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.process.stdin.close();
    await this.process.status;
  }
}
