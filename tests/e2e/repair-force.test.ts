// `maintain fix --force` replaces rows only with ones that have passed every check.

import assert from "node:assert/strict";
import { before, describe, test } from "node:test";
import { DROP, type ProxyRequest, type Rule } from "../../tools/devnet/proxy.ts";
import { assertFailed, assertRefused, BAD_USAGE, type Flags } from "./support/commands.ts";
import { assertFinds, type Nodes, runOn } from "./support/repair/findings.ts";
import { readContent, startRepairTestbed } from "./support/repair/testbed.ts";
import { block, idsOf, when } from "./support/rules.ts";
import { deadNode, proxyTo } from "./support/servers.ts";
import { startStores } from "./support/store-servers.ts";

const BLOCKS_ONLY = { loaders: "blocks" };

const [{ devnet, syncBoth, content, assertClean }, { stores }] = await Promise.all([
  startRepairTestbed(BLOCKS_ONLY),
  startStores(),
]);

const ofSlot50 = block(idsOf(devnet.chain.bySlot(50) ?? assert.fail("the devnet missed slot 50")));
const ofBlock9 = ({ body }: ProxyRequest) => body.includes('["0x9",true]');

async function nodesWith(beacon: Rule, rpc: Rule): Promise<Nodes> {
  return { url: (await proxyTo(devnet, beacon)).url, rpc: (await proxyTo({ url: devnet.rpc }, rpc)).url };
}

function dyingAt(matches: (request: ProxyRequest) => boolean): Rule {
  let isDead = false;
  return (request, forward) => {
    isDead ||= matches(request);
    return isDead ? DROP : forward();
  };
}

const changingStateRoots: Rule = async (_, forward) => {
  const reply = await forward();
  return { ...reply, body: String(reply.body).replace(/("state_?root":"0x)\w{8}/gi, "$100000000") };
};

for (const { kind, newStore } of stores) {
  describe(`${kind}: fix --force`, () => {
    const store = newStore();
    before(() => syncBoth({ store }));
    const force = (nodes: Nodes | undefined, flags: Flags = {}) =>
      runOn(store, "maintain fix", { force: true, workers: 1, ...flags }, nodes);

    test("writes nothing with no node, a dead one, a wrong --loaders or --dry-run", async () => {
      const readAll = () => readContent(store, [...Object.keys(content), "consensus.changes", "execution.changes"]);
      const earlier = await readAll();
      const { url } = await deadNode();
      assertRefused(await force(undefined), /needs a node from --beacon/, BAD_USAGE);
      assertFailed(await force({ url, rpc: url }), new RegExp(url));
      assertRefused(await force(devnet, { loaders: "blocks,blokcs" }), /there is no loader 'blokcs'/, BAD_USAGE);
      for (const loaders of ["", ","]) assertRefused(await force(devnet, { loaders }), /--loaders/, BAD_USAGE);
      const { code, stdout } = await force(devnet, { "dry-run": true });
      assert.equal(code, 0);
      assert.deepEqual(stdout.trimEnd().split("\n"), [
        "consensus.blocks, slots 40 to 55: would be fetched again, with the rest of the chunks at its ends",
        "execution.blocks, blocks 0 to 15: would be fetched again, with the rest of the chunks at its ends",
        "this is a dry run; nothing was changed",
      ]);
      assert.deepEqual(await readAll(), earlier);
    });

    const MISDEEDS: Record<string, () => Promise<Nodes>> = {
      die: () => nodesWith(dyingAt(ofSlot50), dyingAt(ofBlock9)),
      lie: () => nodesWith(when(ofSlot50, changingStateRoots), when(ofBlock9, changingStateRoots)),
    };
    for (const [misdeed, startNodes] of Object.entries(MISDEEDS)) {
      test(`keeps every row, and marks nothing failed, when the nodes ${misdeed} midway`, async () => {
        const result = await force(await startNodes());
        assertFailed(result, /failed/);
        // A node that dies also takes with it the earlier chunks of a job, whose length depends on time.
        const inOneJob = misdeed === "die";
        assert.match(result.stderr, inOneJob ? /slots 4[048] to \d+ failed/ : /slots 48 to \d+ failed/);
        assert.match(result.stderr, inOneJob ? /blocks [048] to \d+ failed/ : /blocks 8 to \d+ failed/);
        await assertClean(store);
        await assertFinds(store, "maintain check", []);
      });
    }
  });
}
