import { LIMITS } from "../../contract/mod.ts";
import { letOthersRun } from "../../support/pace.ts";
import { subfolders } from "./inspect.ts";

const SLICE_MS = 10;

/** Lists folders up to a limit on their number, and lets other work run meanwhile. */
export class FolderSearch {
  /** Whether some folder was left out. */
  gaveUp = false;
  #left: number = LIMITS.searchedFolders;
  #sliceBegan = performance.now();

  /** The folders in each of `parents`. */
  async *below(parents: Iterable<string>): AsyncGenerator<string> {
    for (const parent of parents) {
      await this.#pause();
      for (const folder of await subfolders(parent, this.#left + 1)) {
        this.gaveUp ||= this.#left === 0;
        if (this.#left === 0) return;
        this.#left--;
        yield folder;
        await this.#pause();
      }
    }
  }

  async #pause(): Promise<void> {
    if (performance.now() - this.#sliceBegan < SLICE_MS) return;
    await letOthersRun();
    this.#sliceBegan = performance.now();
  }
}
