// Starts the binary from a small process. A fork of this one, which holds the worlds, costs 30 ms and stalls every node.

import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import type { RunOptions, RunResult } from "../e2e/support/chainkeep.ts";

/** Without `start`, the run gets SIGTERM. */
export interface Order {
  id: number;
  start?: { args: readonly string[]; options: RunOptions };
}

export type Ending = { id: number } & ({ result: RunResult } | { error: string });

export class Launcher {
  readonly #process: ChildProcess = fork(new URL("launcher-process.ts", import.meta.url), { execArgv: [] });
  readonly #waiting = new Map<number, PromiseWithResolvers<RunResult>>();
  #runs = 0;

  constructor() {
    this.#process.on("message", (ending: Ending) => {
      const waiting = this.#waiting.get(ending.id);
      this.#waiting.delete(ending.id);
      "result" in ending ? waiting?.resolve(ending.result) : waiting?.reject(new Error(ending.error));
    });
    this.#process.on("exit", (code) => {
      for (const { reject } of this.#waiting.values()) reject(new Error(`the launcher ended with ${code}`));
    });
  }

  run(args: readonly string[], options: RunOptions, stop?: AbortSignal): Promise<RunResult> {
    const id = this.#runs++;
    const waiting = Promise.withResolvers<RunResult>();
    this.#waiting.set(id, waiting);
    this.#process.send({ id, start: { args, options } } satisfies Order);
    stop?.addEventListener("abort", () => this.#waiting.has(id) && this.#process.send({ id } satisfies Order));
    return waiting.promise;
  }

  async close(): Promise<void> {
    if (!this.#process.connected) return;
    this.#process.disconnect();
    await once(this.#process, "exit");
  }
}
