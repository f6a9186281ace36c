// A file system that lacks what a Parquet commit needs is refused, before anything is written to the store.

import assert from "node:assert/strict";
import { readdirSync, realpathSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { withDiskFaults } from "../simulation/disk-faults.ts";
import { assertFailed } from "./support/commands.ts";
import { assertHoldsChain } from "./support/execution/checks.ts";
import { syncRpc, trySyncRpc, withinBlocks } from "./support/execution/commands.ts";
import { CHAIN_IDS, makeChain } from "./support/execution/made-up-chain.ts";
import { serveExecution } from "./support/execution/node.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { fingerprint } from "./support/store-files.ts";

const chain = await makeChain(CHAIN_IDS.unknown, [0, 4]);

/** The call that fails, and with what. */
const LACKS = {
  RENAME_EXCHANGE: `exchange ${constants.errno.EINVAL}`,
  "hard links": `link ${constants.errno.EPERM}`,
  O_TMPFILE: `create ${constants.errno.EOPNOTSUPP}`,
};

for (const [feature, refusal] of Object.entries(LACKS)) {
  async function assertRefusedIn(root: string, store: string): Promise<void> {
    const env = withDiskFaults(root, { DISK_REFUSE: refusal });
    const result = await trySyncRpc(await serveExecution(chain), { store }, { env });
    assertFailed(result, new RegExp(`a Parquet store needs a file system with .*${feature}.* ${store}`));
  }

  test(`without ${feature}, a new store is refused, and nothing is left behind`, async () => {
    const root = realpathSync(scratchDirectory());
    await assertRefusedIn(root, join(root, "store"));
    assert.deepEqual(readdirSync(root), []);
  });

  test(`without ${feature}, a store that was moved there is refused, and stays as it was`, async () => {
    const store = realpathSync(scratchDirectory());
    await syncRpc(await serveExecution(chain), { store, ...withinBlocks([0, 2]) });
    const contents = () => [readdirSync(store, { recursive: true }).sort(), fingerprint(store)];
    const before = contents();
    await assertRefusedIn(store, store);
    assert.deepEqual(contents(), before);
    await assertHoldsChain(store, chain, { ranges: [[0, 2]] });
  });
}
