// Era files of the public networks, with real blocks where their recordings lie beside the checkout.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { describe, test } from "node:test";
import { chainConfigToJson, createChainForkConfig } from "@lodestar/config";
import { genesisData, type NetworkName, networksChainConfig } from "@lodestar/config/networks";
import { ACTIVE_PRESET } from "@lodestar/params";
import { gnosisPreset } from "@lodestar/params/presets/gnosis";
import { mainnetPreset } from "@lodestar/params/presets/mainnet";
import { fromHex } from "@lodestar/utils";
import type { Hex } from "viem";
import { bareEra, type Network } from "../../tools/era/bare-era.ts";
import { eraFile } from "../../tools/era/consensus-files.ts";
import { era1File, ereFile } from "../../tools/era/execution-files.ts";
import { runSuccessfully } from "./support/chainkeep.ts";
import { type Range, sync, within } from "./support/commands.ts";
import { folderWith, importFiles, unlinkedIn } from "./support/era/commands.ts";
import { partsOf } from "./support/era/execution.ts";
import { assertHoldsChain } from "./support/execution/checks.ts";
import { type ExecutionChain, numberOf, retold } from "./support/execution/made-up-chain.ts";
import { serveExecution } from "./support/execution/node.ts";
import { chainOf, HAS_RECORDINGS, isMismeasured, RECORDINGS, recordedPairs } from "./support/execution/recordings.ts";
import { sized } from "./support/execution/rlp-node.ts";
import { answerFrom, recordedBlocks } from "./support/recorded-node.ts";
import { assertSameTables } from "./support/rows.ts";
import { serve } from "./support/servers.ts";
import { readTables, select, sourceOf } from "./support/tables.ts";

const RECORDED = { skip: !HAS_RECORDINGS && "there is no ../shared/chain-data" };

test("Sepolia's era1 file gives 8,192 verified blocks and 93 transactions", RECORDED, async () => {
  const name = "sepolia-00021-b8814b14.era1";
  const bytes = execFileSync("xz", ["-dc", join(RECORDINGS, "../era", `${name}.xz`)], { maxBuffer: 2 ** 24 });
  const { store, stdout } = await importFiles(join(folderWith([{ name, bytes }]), name));
  assert.equal(stdout, "blocks: 8192 of blocks 172032 to 180223 are in the store\n");
  const counts = await select(
    store,
    `SELECT (SELECT count(*) FROM ${sourceOf(store, "blocks", "execution")} WHERE verified) AS blocks,
            (SELECT count(from_address) FROM ${sourceOf(store, "transactions", "execution")}) AS transactions`,
  );
  assert.deepEqual(counts, [{ blocks: 8192, transactions: 93 }]);
  await runSuccessfully(["verify", "--store", store]);
});

describe("recorded execution blocks", RECORDED, () => {
  /** JSON has no uncles' headers, so no file can be written of a block that has any. */
  function chainsOf(network: string): ExecutionChain[] {
    return recordedPairs()
      .filter((pair) => pair.network === network)
      .sort((a, b) => a.number - b.number)
      .map((pair) => (isMismeasured(pair) ? sized(chainOf(pair)) : chainOf(pair)))
      .filter(({ blocks }) => !blocks[0].block.uncles?.length);
  }

  /** Receipts from before London tell no price, and it is the one that was signed. */
  const withPrices = (chain: ExecutionChain): ExecutionChain =>
    retold(chain, ({ block, receipts }) => {
      for (const [index, receipt] of receipts.entries())
        receipt.effectiveGasPrice ??= block.transactions[index].gasPrice as Hex;
    });

  for (const network of ["mainnet", "gnosis", "goerli", "ropsten"]) {
    test(`of ${network} give the rows of their JSON`, async () => {
      const chains = chainsOf(network);
      const all = { id: chains[0].id, blocks: chains.flatMap(({ blocks }) => blocks) };
      const files = chains.map((chain) => {
        const isEra1 = BigInt(chain.blocks[0].block.difficulty) > 0n && numberOf(chain.blocks[0]) % 2 === 0;
        return (isEra1 ? era1File : ereFile)(network, partsOf(chain));
      });
      const rpc = network in networksChainConfig ? undefined : (await serveExecution(all)).url;
      await assertHoldsChain((await importFiles(files, { rpc })).store, withPrices(all));
    });
  }
});

function lodestarNetwork(name: NetworkName): Network {
  const { genesisTime, genesisValidatorsRoot } = genesisData[name];
  // A process has only one preset, so Gnosis's shorter epochs are counted in mainnet's for its first fork.
  const own = networksChainConfig[name];
  const ALTAIR_FORK_EPOCH = own.ALTAIR_FORK_EPOCH / (own.PRESET_BASE === "gnosis" ? 2 : 1);
  const config = createChainForkConfig({ ...own, PRESET_BASE: ACTIVE_PRESET, ALTAIR_FORK_EPOCH });
  return { config, genesisTime, validatorsRoot: fromHex(genesisValidatorsRoot) };
}

describe("the built-in spec is Lodestar's", () => {
  const FORKS = ["ALTAIR", "BELLATRIX", "CAPELLA", "DENEB", "ELECTRA", "FULU"];
  const KEYS = [
    ...["CONFIG_NAME", "PRESET_BASE", "DEPOSIT_CHAIN_ID", "SECONDS_PER_SLOT", "GENESIS_FORK_VERSION"],
    ...FORKS.flatMap((fork) => [`${fork}_FORK_VERSION`, `${fork}_FORK_EPOCH`]),
  ];
  const PRESET_KEYS = [
    "SLOTS_PER_EPOCH",
    "SLOTS_PER_HISTORICAL_ROOT",
    "EPOCHS_PER_SYNC_COMMITTEE_PERIOD",
    "MAX_WITHDRAWALS_PER_PAYLOAD",
  ] as const;

  for (const name of ["mainnet", "sepolia", "hoodi", "gnosis", "chiado"] as const) {
    test(`for ${name}`, async () => {
      const network = lodestarNetwork(name);
      const preset = networksChainConfig[name].PRESET_BASE === "gnosis" ? gnosisPreset : mainnetPreset;
      const { SignedBeaconBlock } = network.config.getForkTypes(0);
      const block = { slot: 0, ssz: SignedBeaconBlock.serialize(SignedBeaconBlock.defaultValue()) };
      const { store } = await importFiles([eraFile(name, [bareEra(network, [block])])], within([0, 1]));

      const { raw_specs, raw_genesis } = await readTables(store, ["raw_specs", "raw_genesis"]);
      const [spec, genesis] = [raw_specs, raw_genesis].map(([{ payload }]) => JSON.parse(String(payload)).data);
      const expected = chainConfigToJson(networksChainConfig[name]);
      for (const key of KEYS) assert.equal(spec[key], expected[key], key);
      for (const key of PRESET_KEYS) assert.equal(spec[key], String(preset[key]), key);
      assert.deepEqual(genesis, {
        genesis_time: String(network.genesisTime),
        genesis_validators_root: genesisData[name].genesisValidatorsRoot,
        genesis_fork_version: expected.GENESIS_FORK_VERSION,
      });
    });
  }
});

describe("recorded mainnet beacon blocks", RECORDED, () => {
  for (const [fork, range] of Object.entries<Range>({ Phase0: [2000, 2035], Electra: [12_902_351, 12_902_354] })) {
    test(`of ${fork} give, with the built-in spec, the rows of their JSON, and a sync links them`, async () => {
      const blocks = recordedBlocks(range);
      const { store } = await importFiles(
        [eraFile("mainnet", [bareEra(lodestarNetwork("mainnet"), blocks)])],
        within(range),
      );
      const node = await serve(answerFrom(blocks));
      assertSameTables(await readTables(store), await readTables(await sync(node, { ...within(range), wire: "json" })));
      assert.deepEqual(await unlinkedIn(store, "consensus"), [range]);
      await sync(node, { store, ...within(range) });
      assert.deepEqual(await unlinkedIn(store, "consensus"), []);
    });
  }
});
