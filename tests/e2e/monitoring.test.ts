// The metrics, as an operator's tools read them.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { before, describe, test } from "node:test";
import { blockNumberAt, rpcClient } from "../../tools/devnet/json-rpc.ts";
import { jsonReply } from "../../tools/devnet/proxy.ts";
import { runSuccessfully } from "./support/chainkeep.ts";
import { fetchArguments, load } from "./support/commands.ts";
import { CONSENSUS } from "./support/follow-layers.ts";
import { follow } from "./support/follow-process.ts";
import { eventually } from "./support/follow-waiting.ts";
import { type Metrics, probe, scrape, untilProbe } from "./support/operating/metrics.ts";
import { promtool, WITH_PROMTOOL } from "./support/operating/promtool.ts";
import { startWorkload } from "./support/operating/workload.ts";
import { block, changingSpec, first, when } from "./support/rules.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { proxyTo } from "./support/servers.ts";
import { refusing } from "./support/staking/nodes.ts";
import { expectedStakingTables } from "./support/staking/oracle.ts";
import { tamperWith } from "./support/store-files.ts";
import { startTestbed } from "./support/testbed.ts";

const { devnet, oracle } = await startTestbed({ joined: true });
const rpc = devnet.rpc ?? assert.fail();
const env = { METRICS_PORT: "0" };
const BLOCK_ROUTE = "/eth/v2/beacon/blocks/{block_id}";

/** Of a transformer whose store holds a block that cannot be decoded. */
async function scrapeFailingTransformer(): Promise<Metrics> {
  const store = await load(devnet, { "start-slot": 64, "end-slot": 80 });
  await tamperWith(store, "raw_blocks", "SELECT * REPLACE (if(slot = 70, '{}', payload) AS payload) FROM original");
  await using transformer = startWorkload(["transform", "run", "--continuous", "--store", store], { env });
  await eventually(() => assert.match(transformer.log(), /trying again/));
  assert.equal((await probe(transformer, "ready")).code, 503);
  return await scrape(transformer);
}

describe("the metrics", () => {
  const LOADERS = ["blocks", "rewards", "validators", "data_column_sidecars"];
  const head = devnet.headSlot;
  let atHead: Metrics;
  let afterReorg: Metrics;
  let ofTransformer: Metrics;
  let headBlock: number;
  let sidecars: number;

  before(async () => {
    headBlock = await blockNumberAt(rpcClient(rpc), "latest");
    sidecars = (await expectedStakingTables(devnet, { startSlot: 96, endSlot: head + 1 })).data_column_sidecars.length;
    const unknownFork = changingSpec({ HEZE_FORK_EPOCH: "1000" });
    const wrongOnce = when(first(block([60])), () => jsonReply(200, {}), unknownFork);
    const node = await proxyTo(devnet, when(first(block([120])), refusing(503, "busy"), wrongOnce));
    await using follower = follow(
      { ...node, layer: CONSENSUS },
      { rpc, loaders: LOADERS.join(), "start-slot": 0, "start-block": 0 },
    );
    await untilProbe(follower, "ready", 200);
    // Being ready leaves room for the last few blocks.
    await eventually(async () => {
      const metrics = await scrape(follower);
      for (const name of LOADERS) assert.equal(metrics.sum("beacon_indexer_chain_lag_slots", { name }), 0);
      assert.equal(metrics.sum("chainkeep_execution_chain_lag_blocks"), 0);
      assert.equal(metrics.sum("beacon_indexer_chunks_in_progress"), 0);
    });
    atHead = await scrape(follower);
    await devnet.reorg({ depth: 2, length: 3 });
    afterReorg = await eventually(async () => {
      const metrics = await scrape(follower);
      for (const layer of ["consensus", "execution"]) assert.ok(metrics.sum("chainkeep_reorgs_total", { layer }) > 0);
      return metrics;
    });
    ofTransformer = await scrapeFailingTransformer();
  });
  const allSamples = () => [...atHead.samples, ...ofTransformer.samples];

  test("pass promtool's check", WITH_PROMTOOL, () => {
    for (const { text } of [atHead, ofTransformer]) promtool(["check", "metrics"], { input: text });
  });

  test("have beacon-indexer's names, each with its labels", () => {
    const expected = {
      api_requests_total: "endpoint,status",
      api_request_duration_seconds_bucket: "endpoint,le",
      chain_head_slot: "",
      highest_raw_slot: "loader",
      highest_transformed_slot: "table",
      chain_lag_slots: "name,stage",
      chunks_total: "loader,status",
      chunk_duration_seconds_bucket: "le,loader,operation",
      chunks_in_progress: "loader,operation",
      rows_written_total: "table",
      transform_failures_total: "fork,loader",
      unknown_fork_total: "fork",
      active_fork_epoch: "fork,network,version",
      data_column_sidecars_fetched_total: "status",
      data_column_sidecars_transformed_total: "",
    };
    for (const [name, labels] of Object.entries(expected)) {
      const samples = allSamples().filter((sample) => sample.name === `beacon_indexer_${name}`);
      assert.deepEqual([...new Set(samples.map((one) => Object.keys(one.labels).sort().join()))], [labels], name);
    }
  });

  test("tell the head, the rows and the forks of the consensus layer", () => {
    const value = (name: string, labels = {}) => atHead.sum(`beacon_indexer_${name}`, labels);
    assert.equal(value("chain_head_slot"), head);
    for (const loader of LOADERS) {
      assert.equal(value("highest_raw_slot", { loader }), head, loader);
      assert.equal(value("highest_transformed_slot", { table: loader }), head, loader);
      for (const stage of ["raw", "transformed"]) assert.equal(value("chain_lag_slots", { stage, name: loader }), 0);
      assert.ok(value("chunks_total", { loader, status: "completed" }) >= 2);
      assert.ok(value("chunk_duration_seconds_sum", { loader }) > 0);
    }
    assert.equal(value("chunks_total", { status: "failed" }), 0);
    for (const table of ["blocks", "attestations", "transactions"] as const) {
      assert.equal(value("rows_written_total", { table }), oracle[table].length, table);
    }
    assert.equal(value("data_column_sidecars_transformed_total"), sidecars);
    const withColumns = new Set(oracle.blob_commitments.map(({ slot }) => Number(slot)).filter((slot) => slot >= 96));
    assert.equal(value("data_column_sidecars_fetched_total"), withColumns.size);
    const electra = { network: "devnet", fork: "electra", version: "0x05000001" };
    assert.equal(value("active_fork_epoch", electra), devnet.chain.config.ELECTRA_FORK_EPOCH);
    assert.equal(value("unknown_fork_total", { fork: "heze" }), 1);
  });

  test("count requests by route pattern and status", () => {
    const name = "beacon_indexer_api_requests_total";
    assert.equal(atHead.sum(name, { endpoint: BLOCK_ROUTE, status: "503" }), 1);
    assert.ok(atHead.sum(name, { endpoint: BLOCK_ROUTE, status: "200" }) >= oracle.blocks.length);
    const timed = atHead.sum("beacon_indexer_api_request_duration_seconds_count", { endpoint: BLOCK_ROUTE });
    assert.equal(timed, atHead.sum(name, { endpoint: BLOCK_ROUTE }));
    for (const { labels } of atHead.matching(name)) assert.match(String(labels.endpoint), /^\/eth\/v\d\/[a-z_/{}]+$/);
  });

  test("tell the same of the execution layer", () => {
    const value = (name: string, labels = {}) => atHead.sum(`chainkeep_execution_${name}`, labels);
    assert.equal(value("chain_head_block"), headBlock);
    assert.equal(value("highest_raw_block", { loader: "blocks" }), headBlock);
    assert.equal(value("highest_transformed_block", { table: "logs" }), headBlock);
    for (const stage of ["raw", "transformed"]) assert.equal(value("chain_lag_blocks", { stage, name: "blocks" }), 0);
    assert.equal(value("rows_written_total", { table: "transactions" }), oracle.transactions.length);
    assert.ok(value("api_requests_total", { endpoint: "eth_getBlockByNumber", status: "200" }) > 0);
  });

  test("count reorgs, retries, failed checks and failed transforms", () => {
    assert.equal(atHead.sum("chainkeep_reorgs_total"), 0);
    assert.equal(afterReorg.sum("chainkeep_reorgs_total", { layer: "consensus" }), 1);
    assert.equal(atHead.sum("chainkeep_retries_total"), 2);
    assert.equal(atHead.sum("chainkeep_failed_checks_total"), 1);
    assert.ok(ofTransformer.sum("beacon_indexer_transform_failures_total", { loader: "blocks", fork: "deneb" }) > 0);
  });

  test("include all that the alert rules, the dashboard and the manual name", () => {
    const exported = new Set(allSamples().flatMap(({ name }) => [name, name.replace(/_bucket$/, "")]));
    for (const file of ["deploy/prometheus/alerts.yml", "deploy/grafana/chainkeep.json", "docs/monitoring.md"]) {
      const text = readFileSync(join(import.meta.dirname, "../..", file), "utf8");
      const named = text.match(/\b(beacon_indexer|chainkeep)_\w*[a-z]\b/g) ?? assert.fail(`${file} names no metric`);
      // Those of validators need a chain that keeps up with the clock, which validator-alerts.test.ts has.
      const unknown = named.filter((name) => !exported.has(name) && !name.startsWith("chainkeep_validator"));
      assert.deepEqual(unknown, [], file);
    }
  });
});

test("lag is told for each loader and stage", async () => {
  const [store, start] = [scratchDirectory(), devnet.finalizedSlot - 8];
  const range = { store, "start-slot": start };
  await runSuccessfully(["sync", ...fetchArguments(devnet, { ...range, loaders: "rewards", "end-slot": start + 4 })]);
  const flags = { store, "slot-delay": 3 };
  await using loader = startWorkload(["load", "realtime", ...fetchArguments(devnet, flags)], { env });
  const behind = devnet.headSlot - (start + 3);
  await eventually(async () => {
    const metrics = await scrape(loader);
    assert.equal(metrics.sum("beacon_indexer_highest_raw_slot", { loader: "blocks" }), devnet.headSlot - 3);
    const lags = metrics.matching("beacon_indexer_chain_lag_slots");
    assert.deepEqual(Object.fromEntries(lags.map(({ labels, value }) => [`${labels.stage} ${labels.name}`, value])), {
      "raw all": 3,
      "raw blocks": 3,
      "raw rewards": behind,
      "transformed blocks": behind,
      "transformed rewards": behind,
    });
  });
});
