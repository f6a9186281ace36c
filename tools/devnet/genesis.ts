import type { ChainForkConfig } from "@lodestar/config";
import { FAR_FUTURE_EPOCH, GENESIS_EPOCH, GENESIS_SLOT, MAX_EFFECTIVE_BALANCE } from "@lodestar/params";
import {
  createCachedBeaconState,
  createEmptyEpochCacheImmutableData,
  getGenesisBeaconState,
  getTemporaryBlockHeader,
} from "@lodestar/state-transition";
import { type phase0, ssz } from "@lodestar/types";
import type { ChainBlock } from "./chain.ts";
import { publicKey, withdrawalCredentials } from "./keys.ts";

/** Enough for four committees a slot on the minimal preset, also after the exits. */
export const GENESIS_VALIDATOR_COUNT = 144;

/** A little above the effective balance, so that there is always something to withdraw. */
const GENESIS_BALANCE_GWEI = MAX_EFFECTIVE_BALANCE + 100_000_000;

/**
 * The genesis block and state. As on Sepolia, the first validators are in the state without having deposited, so the
 * deposits that `eth1Data` counts are due in the first block: no vote is needed, which would take 32 mainnet epochs.
 */
export function createGenesis(config: ChainForkConfig, eth1Data: phase0.Eth1Data, network: number): ChainBlock {
  const signed = ssz.phase0.SignedBeaconBlock.defaultValue();
  const view = getGenesisBeaconState(config, eth1Data, getTemporaryBlockHeader(config, signed.message));
  view.genesisTime = config.MIN_GENESIS_TIME;
  for (let index = 0; index < GENESIS_VALIDATOR_COUNT; index++) {
    view.validators.push(ssz.phase0.Validator.toViewDU(genesisValidator(index, network)));
    view.balances.push(GENESIS_BALANCE_GWEI);
  }
  view.genesisValidatorsRoot = view.validators.hashTreeRoot();
  view.commit();

  const state = createCachedBeaconState(view, createEmptyEpochCacheImmutableData(config, view));
  signed.message.stateRoot = state.hashTreeRoot();
  return { slot: GENESIS_SLOT, root: ssz.phase0.BeaconBlock.hashTreeRoot(signed.message), signed, state };
}

/**
 * Lodestar keeps one table of public keys for the whole process, so networks cannot differ in their keys. They differ
 * in where validator 0 withdraws to, which is enough to change the genesis validators root.
 */
function genesisValidator(index: number, network: number): phase0.Validator {
  return {
    pubkey: publicKey(index),
    withdrawalCredentials: withdrawalCredentials(index === 0 ? 2 * network : index),
    effectiveBalance: MAX_EFFECTIVE_BALANCE,
    slashed: false,
    activationEligibilityEpoch: GENESIS_EPOCH,
    activationEpoch: GENESIS_EPOCH,
    exitEpoch: FAR_FUTURE_EPOCH,
    withdrawableEpoch: FAR_FUTURE_EPOCH,
  };
}
