// A proxy that the environment names is for other hosts. It could not reach this machine's loopback.

import assert from "node:assert/strict";
import { test } from "node:test";
import { startClickHouse } from "../../tools/databases/clickhouse.ts";
import { runChainkeep } from "./support/chainkeep.ts";
import { BOTH_LAYERS, EXECUTION_BRANCHES, FINALIZED } from "./support/endpoints/branches.ts";
import { argumentsFor, assertStored } from "./support/endpoints/runs.ts";
import type { Chain } from "./support/follow-chains.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { serve } from "./support/servers.ts";
import { keep } from "./support/store-servers.ts";
import { newStoreIn } from "./support/stores.ts";

async function assertBypasses(variables: string[], chain: Chain, url: string, store: string): Promise<void> {
  const proxy = await serve(() => ({ status: 502 }));
  const env = Object.fromEntries(variables.map((name) => [name, proxy.url]));
  const { code, stderr } = await runChainkeep(["sync", ...argumentsFor(chain.layer, [{ url }], { store })], { env });
  assert.equal(proxy.connections, 0, stderr);
  assert.equal(code, 0, stderr);
  await assertStored(chain, store, [0, FINALIZED + 1]);
}

for (const { layer, main } of BOTH_LAYERS) {
  for (const [variable, host] of [
    ["http_proxy", "127.0.0.1"],
    ["http_proxy", "localhost"],
    ["all_proxy", "127.0.0.1"],
  ]) {
    test(`${variable} is not used for a node of the ${layer.schema} layer at ${host}`, async () => {
      const chain = await main();
      await assertBypasses([variable], chain, chain.url.replace("127.0.0.1", host), scratchDirectory());
    });
  }
}

test("neither variable is used for ClickHouse on loopback", async () => {
  const [chain, clickhouse] = await Promise.all([EXECUTION_BRANCHES.main(), keep(startClickHouse())]);
  await assertBypasses(["http_proxy", "all_proxy"], chain, chain.url, newStoreIn(clickhouse));
});
