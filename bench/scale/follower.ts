// `sync --follow` on both layers.

import { setTimeout as sleep } from "node:timers/promises";
import { sourceOf } from "../../tests/e2e/support/tables.ts";
import { selectNumber } from "../stores.ts";
import { Service } from "./service.ts";
import type { Subject } from "./subject.ts";

/** The embedded ClickHouse is too slow for more than the default. */
export const POLL_MS = { parquet: 100, postgres: 100, clickhouse: 500 };

const LOOK_EVERY_MS = 2;
const QUIET_MS = 250;
/** Polls alone take less than this share of a core. */
const QUIET_SHARE = 0.25;

export class Follower extends Service {
  readonly #subject: Subject;

  constructor(subject: Subject, flags: readonly string[] = []) {
    const { beaconFlag, rpcFlag } = subject.chain;
    super(subject, ["sync", "--follow", beaconFlag, rpcFlag, `--poll-ms=${POLL_MS[subject.kind]}`, ...flags]);
    this.#subject = subject;
  }

  /** Until the log says that both layers' blocks are stored up to `head`. A query would disturb the measurement. */
  untilStored(head: number): Promise<void> {
    const lines = ["slot", "block"].map((unit) => new RegExp(`stored ${unit}(s \\d+ to)? ${head}\\b`));
    return this.until(`store ${head}`, LOOK_EVERY_MS, () => lines.every((line) => line.test(this.log)));
  }

  /** Until the loaders that follow the blocks have reached the head too, and the process only polls. */
  async untilQuiet(): Promise<void> {
    const { store, chain } = this.#subject;
    // `validator_changes` waits for finality.
    const followers = `${sourceOf(store, "checkpoints")} WHERE loader_name != 'validator_changes'`;
    await this.until("catch up", QUIET_MS, async () => {
      return (await selectNumber(store, "min(next_slot)", followers)) > chain.tips.head;
    });
    await this.until("come to rest", 0, async () => {
      const before = await this.cpuMs();
      await sleep(QUIET_MS);
      return (await this.cpuMs()) - before < QUIET_SHARE * QUIET_MS;
    });
  }

  /** Work that it left unfinished would fall into the next measurement. */
  override async stop(): Promise<void> {
    await this.untilQuiet();
    await super.stop();
  }
}
