// What both layers must agree on. It is apart from the chain configuration so that anvil can run without Lodestar.

/** 2025-01-01 23:50:00 UTC, so that the chain crosses midnight. */
export const GENESIS_TIME = 1_735_775_400;
export const SECONDS_PER_SLOT = 6;
export const CHAIN_ID = 1337;
