// Small era files, each after the byte that tells the check its kind.

import "../devnet/preset.ts";

import type { Chain } from "../devnet/chain.ts";
import type { RlpBlock } from "../devnet/rlp-blocks.ts";
import { bareEra } from "../era/bare-era.ts";
import { devnetEra, eraFile } from "../era/consensus-files.ts";
import type { EraFile } from "../era/e2store.ts";
import { era1File, ereFile } from "../era/execution-files.ts";

const KINDS = { era1: 0, ere: 1, era: 2 };

const seedOf = (kind: keyof typeof KINDS, { bytes }: EraFile): Buffer => Buffer.concat([Buffer.of(KINDS[kind]), bytes]);

/** Of consecutive blocks, two to a file. */
export function executionEraSeeds(blocks: readonly RlpBlock[]): Buffer[] {
  const pairs = blocks.flatMap((_, index) => (index % 16 === 0 ? [blocks.slice(index, index + 2)] : []));
  return pairs.flatMap((pair) => [seedOf("era1", era1File("devnet", pair)), seedOf("ere", ereFile("devnet", pair))]);
}

/** Of a chain of two eras or more. They have the genesis of `devnet_spec()` in tests/fuzz. */
export function consensusEraSeeds(chain: Chain): Buffer[] {
  const network = { config: chain.config, genesisTime: 1_700_000_000, validatorsRoot: new Uint8Array(32) };
  const [first, second] = [devnetEra(chain, 1).blocks, devnetEra(chain, 2).blocks];
  const parts = [first.slice(0, 2), first.slice(20, 22), first.slice(-1), second.slice(0, 1), second.slice(-2)];
  const groups = parts.map((blocks) => bareEra(network, blocks));
  const files = [...groups.map((group) => eraFile("devnet", [group])), eraFile("devnet", groups.slice(2, 4), "spec")];
  return files.map((file) => seedOf("era", file));
}
