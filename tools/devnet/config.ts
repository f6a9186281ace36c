// The devnet's chain configuration: its clock, and a schedule that passes through every fork in a few epochs.

import { type ChainConfig, type ChainForkConfig, createChainForkConfig } from "@lodestar/config";
import { minimalChainConfig } from "@lodestar/config/configs";
import { ACTIVE_PRESET, type ForkName, SLOTS_PER_EPOCH } from "@lodestar/params";
import type { Slot } from "@lodestar/types";
import { CHAIN_ID, GENESIS_TIME, SECONDS_PER_SLOT } from "./network.ts";

export { CHAIN_ID, GENESIS_TIME, SECONDS_PER_SLOT };

/** How long each fork before the last one lasts: a whole number of epochs on every preset. */
export const SLOTS_PER_FORK = Math.max(16, SLOTS_PER_EPOCH);

const EPOCHS_PER_FORK = SLOTS_PER_FORK / SLOTS_PER_EPOCH;

if (ACTIVE_PRESET !== process.env.LODESTAR_PRESET) {
  throw new Error(
    `Lodestar runs the ${ACTIVE_PRESET} preset, not "${process.env.LODESTAR_PRESET}": ` +
      "LODESTAR_PRESET must be minimal, gnosis or mainnet, and the devnet must be imported before Lodestar",
  );
}

const SETTINGS = {
  ...minimalChainConfig,
  PRESET_BASE: ACTIVE_PRESET,
  CONFIG_NAME: "devnet",
  MIN_GENESIS_TIME: GENESIS_TIME,
  GENESIS_DELAY: 0,
  SECONDS_PER_SLOT,
  SLOT_DURATION_MS: SECONDS_PER_SLOT * 1000,
  DEPOSIT_CHAIN_ID: CHAIN_ID,
  DEPOSIT_NETWORK_ID: CHAIN_ID,

  ALTAIR_FORK_EPOCH: 1 * EPOCHS_PER_FORK,
  BELLATRIX_FORK_EPOCH: 2 * EPOCHS_PER_FORK,
  CAPELLA_FORK_EPOCH: 3 * EPOCHS_PER_FORK,
  DENEB_FORK_EPOCH: 4 * EPOCHS_PER_FORK,
  ELECTRA_FORK_EPOCH: 5 * EPOCHS_PER_FORK,
  FULU_FORK_EPOCH: 6 * EPOCHS_PER_FORK,
  BLOB_SCHEDULE: [{ EPOCH: 7 * EPOCHS_PER_FORK, MAX_BLOBS_PER_BLOCK: 12 }],

  // Exits, full withdrawals and consolidations must all take effect within a short chain of few validators.
  SHARD_COMMITTEE_PERIOD: 0,
  MIN_VALIDATOR_WITHDRAWABILITY_DELAY: 1,
  MIN_PER_EPOCH_CHURN_LIMIT_ELECTRA: 256_000_000_000,
};

export const chainConfig: ChainForkConfig = createChainForkConfig(SETTINGS);

/** The same chain until it goes on into Gloas. */
export const gloasChainConfig: ChainForkConfig = configure({ gloas: true });

export interface ConfigOptions {
  /** Goes on from Fulu into Gloas. Not with `joined`. */
  gloas?: boolean;
  /** By default 6. */
  secondsPerSlot?: number;
  /** In Unix seconds. By default ten minutes before a midnight. */
  genesisTime?: number;
  /** Laid over the rest. Other fork epochs need a `scenario` of their own. */
  settings?: Partial<ChainConfig>;
}

export function configure(options: ConfigOptions): ChainForkConfig {
  const { gloas, secondsPerSlot = SECONDS_PER_SLOT, genesisTime = GENESIS_TIME, settings } = options;
  return createChainForkConfig({
    ...SETTINGS,
    ...(gloas && { GLOAS_FORK_EPOCH: 8 * EPOCHS_PER_FORK }),
    MIN_GENESIS_TIME: genesisTime,
    SECONDS_PER_SLOT: secondsPerSlot,
    SLOT_DURATION_MS: secondsPerSlot * 1000,
    ...settings,
  });
}

export function slotIn(fork: `${ForkName}`, offset: number): Slot {
  return gloasChainConfig.forks[fork].epoch * SLOTS_PER_EPOCH + offset;
}
