// Commands that run until they are stopped.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { send } from "../../tests/e2e/support/api/server.ts";
import { type RunningChainkeep, startChainkeep } from "../../tests/e2e/support/chainkeep.ts";
import { storeArguments } from "../../tests/e2e/support/stores.ts";
import { cpuMsOf } from "./cpu.ts";
import type { Subject } from "./subject.ts";

const DEADLINE_MS = 120_000;
const LOG_SHOWN = 4000;
/** Each probe costs the process a little. */
const PROBE_EVERY_MS = 50;

export class Service implements AsyncDisposable {
  readonly pid: number;
  protected log = "";
  readonly #running: RunningChainkeep;
  readonly #kill = () => void this.#running.child.kill("SIGKILL");

  constructor({ store }: Subject, args: readonly string[]) {
    this.#running = startChainkeep([...args, ...storeArguments(store)], { env: { METRICS_PORT: "0" }, timeoutMs: 0 });
    this.pid = Number(this.#running.child.pid);
    this.#running.child.stderr?.on("data", (bytes) => {
      this.log += bytes;
    });
    process.once("exit", this.#kill);
  }

  cpuMs(): Promise<number> {
    this.#assertRunning();
    return cpuMsOf(this.pid);
  }

  /** Until `/ready` says that it has looked at its history and has nothing left to do. */
  untilReady(): Promise<void> {
    return this.until("be ready", PROBE_EVERY_MS, async () => {
      const url = /metrics are at (\S+)\/metrics/.exec(this.log)?.[1];
      return url !== undefined && (await send({ url }, "/ready")).status === 200;
    });
  }

  /** With SIGTERM, which must end it with exit code 0. */
  async stop(): Promise<void> {
    this.#assertRunning();
    this.#running.child.kill("SIGTERM");
    assert.equal((await this.#running.finished).code, 0, this.#explain("did not stop cleanly"));
  }

  /** With SIGKILL, if it still runs. */
  async [Symbol.asyncDispose](): Promise<void> {
    process.off("exit", this.#kill);
    this.#kill();
    await this.#running.finished;
  }

  protected async until(aim: string, everyMs: number, isReached: () => boolean | Promise<boolean>): Promise<void> {
    for (const deadline = performance.now() + DEADLINE_MS; !(await isReached()); await sleep(everyMs)) {
      this.#assertRunning();
      if (performance.now() > deadline) throw new Error(this.#explain(`took too long to ${aim}`));
    }
  }

  #assertRunning(): void {
    const { exitCode, signalCode } = this.#running.child;
    if (exitCode !== null || signalCode !== null) throw new Error(this.#explain("ended by itself"));
  }

  #explain(fault: string): string {
    return `${this.#running.child.spawnargs.slice(0, 3).join(" ")} ${fault}:\n${this.log.slice(-LOG_SHOWN)}`;
  }
}
