// A node that is syncing or optimistic is named as such, and what it has yet to get is work left undone.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { DROP, type Rule } from "../../tools/devnet/proxy.ts";
import { send, startServer } from "./support/api/server.ts";
import { afterTest } from "./support/cleanup.ts";
import { FAILURE, type Node, type Range } from "./support/commands.ts";
import { BEACON_BRANCHES, BOTH_LAYERS, EXECUTION_BRANCHES, FINALIZED, HEAD } from "./support/endpoints/branches.ts";
import { optimistic, syncing } from "./support/endpoints/faults.ts";
import { argumentsFor, assertStored, covering, syncFrom, trySyncFrom, warningsIn } from "./support/endpoints/runs.ts";
import { gatewayTo, HONEST, relayingTo } from "./support/follow-gateway.ts";
import { CONSENSUS, EXECUTION, type Layer } from "./support/follow-layers.ts";
import { follow, startingAt } from "./support/follow-process.ts";
import { assertReaches } from "./support/follow-store.ts";
import { eventually } from "./support/follow-waiting.ts";
import { probe, scrape, untilProbe } from "./support/operating/metrics.ts";
import { runOn } from "./support/repair/findings.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { proxyTo } from "./support/servers.ts";
import { SIDE_BY_SIDE } from "./support/store-servers.ts";

const DISTANCE = 500;
const VALIDATED = HEAD - 4;

const CONDITIONS = [
  ...BOTH_LAYERS.map((branches) => ({
    ...branches,
    words: "is syncing",
    rule: syncing(branches.layer, HEAD, DISTANCE),
  })),
  { ...BEACON_BRANCHES, words: "optimistic", rule: optimistic(HEAD, VALIDATED) },
];

function doctor({ nodeFlag }: Layer, { url }: Node) {
  return runOn(scratchDirectory(), "doctor", { [nodeFlag]: url });
}

// Nodes are asked about this only every few seconds, and these waits overlap.
describe("a node", SIDE_BY_SIDE, () => {
  for (const { layer, main, words, rule } of CONDITIONS) {
    const subject = `of the ${layer.schema} layer that ${words.replace(/^(is )?/, "is ")}`;

    test(`${subject} fails doctor, which says so`, async () => {
      const { code, stdout } = await doctor(layer, await proxyTo(await main(), rule));
      assert.match(stdout, new RegExp(words));
      assert.equal(code, FAILURE, stdout);
    });

    test(`${subject} gives a sync what is safe, which is all of a range and not all of the chain`, async () => {
      const chain = await main();
      const node = await proxyTo(chain, rule);
      const { code, stderr, store } = await trySyncFrom(layer, [node]);
      assert.match(stderr, new RegExp(words));
      assert.equal(code, FAILURE, stderr);
      await assertStored(chain, store, [0, FINALIZED + 1]);

      const range: Range = [4, FINALIZED];
      await assertStored(chain, (await syncFrom(layer, [node], covering(layer, range))).store, range);
    });

    test(`${subject} makes a follower log it, and not ready for as long as it lasts`, async () => {
      const chain = await main();
      const node = await gatewayTo(chain);
      const follower = follow(node, { ...startingAt(chain, FINALIZED), "poll-ms": 200 });
      await assertReaches(chain, follower.store, FINALIZED);

      node.rule = rule;
      await eventually(async () => {
        const { code, reason } = await probe(follower, "ready");
        assert.match(`${code} ${reason}`, new RegExp(`^503 .*${words}`));
        assert.match(follower.log(), new RegExp(words));
      });
      if (words === "is syncing") {
        const lag = layer === CONSENSUS ? "beacon_indexer_chain_lag_slots" : "chainkeep_execution_chain_lag_blocks";
        assert.equal((await scrape(follower)).sum(lag, { stage: "raw", name: "blocks" }), DISTANCE);
      }

      node.rule = HONEST;
      await untilProbe(follower, "ready", 200);
      await follower.stop();
    });
  }

  for (const [which, { layer, main }, distance] of [
    ["geth, while it only indexes transactions", EXECUTION_BRANCHES, 0],
    ["an execution node a few blocks behind", EXECUTION_BRANCHES, 4],
    ["a beacon node a few slots behind", BEACON_BRANCHES, 4],
  ] as const) {
    test(`does not count as syncing if it is ${which}`, async () => {
      const node = await proxyTo(await main(), syncing(layer, HEAD, distance));
      const { code, stdout } = await doctor(layer, node);
      assert.equal(code, 0, stdout);
      assert.deepEqual(warningsIn((await syncFrom(layer, [node])).stderr), []);
    });
  }

  for (const { layer, main, fork, foreign } of BOTH_LAYERS) {
    test(`of the ${layer.schema} layer has its state in /v1/status`, async () => {
      const chain = await main();
      const rules: Record<string, Rule> = {
        in_sync: HONEST,
        behind: relayingTo(await main(FINALIZED / 2)),
        syncing: syncing(layer, HEAD, DISTANCE),
        ...(layer !== EXECUTION && { optimistic: optimistic(HEAD, VALIDATED) }),
        forked: relayingTo(await fork()),
        other_network: relayingTo(await foreign()),
        unreachable: () => DROP,
      };
      // All start well, as endpoints of two networks are refused at the start.
      const nodes = await Promise.all(Object.keys(rules).map(() => gatewayTo(chain)));
      const flags = { store: scratchDirectory(), follow: true, serve: true, "poll-ms": 200, "retry-for": 60 } as const;
      const server = await startServer(["sync", ...argumentsFor(layer, nodes, flags)]);
      afterTest(server.stop);

      const untilStates = (states: string[]) =>
        eventually(async () => {
          const status = JSON.parse(String((await send(server, "/v1/status")).bytes));
          const listed: Record<string, unknown>[] = status.nodes ?? [];
          assert.deepEqual(
            listed.map(({ detail: _, ...rest }) => rest),
            nodes.map(({ url }, index) => ({ layer: layer.schema, endpoint: url, state: states[index] })),
          );
          return listed;
        });
      await untilStates(nodes.map(() => "in_sync"));
      for (const [index, rule] of Object.values(rules).entries()) nodes[index].rule = rule;
      for (const { state, detail } of await untilStates(Object.keys(rules))) {
        assert.ok(state === "in_sync" || detail, `${state} has no detail`);
      }
    });
  }
});
