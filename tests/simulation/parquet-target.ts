// A Parquet store on a modelled disk, where any call to the file system may be the last, or fail.

import assert from "node:assert/strict";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { constants } from "node:os";
import { join, relative } from "node:path";
import { scratchDirectory } from "../e2e/support/scratch.ts";
import type { Schema } from "../e2e/support/stores.ts";
import type { Dice } from "./dice.ts";
import { Disk, entriesIn } from "./disk.ts";
import { withDiskFaults } from "./disk-faults.ts";
import type { Launcher } from "./launcher.ts";
import type { ParquetReader } from "./parquet-reader.ts";
import { type Outcome, QUIET, type Target, timeoutMs } from "./target.ts";

/** About how many of each call a commit makes. A step is chosen by its call, so that the rare ones have their turn. */
const CALLS = {
  any: 300,
  open: 60,
  read: 20,
  create: 12,
  write: 14,
  fsync: 60,
  mkdir: 8,
  link: 30,
  unlink: 8,
  rename: 6,
};

/** The calls right after a swap make it durable. */
const STEPS = [...Object.entries(CALLS), ["any", 300], ["any", 3], ["exchange", 1]] as const;

const PLACES = Object.entries({
  "the trial of the file system": /\.chainkeep-trial/,
  "a new file": /#\d+ \(deleted\)$|^\.chainkeep\/\w+$/,
  "the twin": /\/twin/,
  "the spare name": /\/spare$/,
  "the stamp": /\/stamp$/,
  "the claims": /\.claims$/,
  "views.sql": /^views\.sql/,
  "the live folder": /^(consensus|execution)/,
  "the store's folder": /^/,
});

function strikeOf(dice: Dice, isPrune = false) {
  const effect = dice.pick("effect", ["crash", "crash", "crash", "EIO", "ENOSPC"] as const);
  const [call, most] = dice.pick("call", STEPS);
  // The first swap is the trial of the file system.
  const swaps = dice.pick("swaps", isPrune ? [1, 1, 2, 2, 3, 5, 8] : [0, 1, 1, 2, 2, 3, 3, 4, 5, 6, 8, 11, 15]);
  const strike = [effect === "crash" ? effect : constants.errno[effect], swaps, call, dice.between("count", 1, most)];
  return { effect, settings: { DISK_STRIKE: strike.join(" "), DISK_LASTING: dice.pick("lasting", ["", "1"]) } };
}

/** The journals of two processes do not tell the order of their calls, so then the disk is not modelled. */
export function parquetTarget(schema: Schema, reader: ParquetReader, launcher: Launcher, processes: number): Target {
  const scratch = realpathSync(scratchDirectory());
  const root = join(scratch, "disk");
  const store = join(root, "store");
  const live = join(store, schema);
  mkdirSync(root);
  const disk = processes === 1 ? new Disk(root) : undefined;
  let runs = 0;

  /** Each step is held against every power loss that could come right after it. Gives the step that was struck. */
  function replayJournal(journal: Buffer): string | undefined {
    let struck: string | undefined;
    let stamp: string | undefined;
    let isSwapped = false;
    const after = ([kind = "", first = "", second = ""]: string[]): void => {
      if (kind === "exchange") isSwapped = second === live;
      // A commit ends with a write to the stamp.
      if (kind === "create" && second.endsWith("/stamp")) stamp = first;
      if (kind === "write" && first === stamp) isSwapped = false;
      if (kind === "struck") {
        const [place = ""] = PLACES.find(([, pattern]) => pattern.test(relative(store, second))) ?? [];
        const isOfSwap = isSwapped && /twin|spare|stamp|store's/.test(place);
        struck = `${first} of ${place}${isOfSwap ? ", after the swap" : ""}`;
      }
      const risk = kind === "fsync" || kind === "unnamed" ? undefined : disk?.riskTo(live);
      if (risk) assert.fail(`a power loss after "${kind} ${first} ${second}" could tear ${schema}${risk}`);
    };
    if (disk) disk.replay(journal, after);
    else for (const { fields } of entriesIn(journal)) after(fields);
    return struck;
  }

  return {
    async run(args, { strikes, isPrune, stop }): Promise<Outcome> {
      const strike = strikes && strikeOf(strikes, isPrune);
      const journal = join(scratch, `journal ${runs++}`);
      writeFileSync(journal, "");
      const env = { ...QUIET, ...withDiskFaults(root, { DISK_JOURNAL: journal, ...strike?.settings }) };
      const result = await launcher.run([...args, "--store", store], { cwd: scratch, env, timeoutMs }, stop);
      const step = replayJournal(readFileSync(journal));
      if (!strike || !step) return result;
      return { ...result, strike: { effect: strike.effect, step, kills: strike.effect === "crash" } };
    },
    losePower: disk && ((dice) => disk.losePower(dice)),
    isDurable: () => disk?.isDurable(live) ?? true,
    read: async (selection) =>
      existsSync(live) && readdirSync(live).length > 0 ? reader.read(store, schema, selection) : undefined,
    async leftovers(floor) {
      const paths = readdirSync(store, { recursive: true, encoding: "utf8" });
      const isBelow = (path: string) => Number(/\/raw_blocks[.\d]*\/(\d+)-/.exec(path)?.[1]) < floor;
      return paths.filter((path) => isBelow(path) && statSync(join(store, path)).size > 0);
    },
    close: async () => rmSync(scratch, { recursive: true }),
  };
}
