// Nothing is stored on a node's word where a hash can check it.

import assert from "node:assert/strict";
import { describe, test } from "node:test";
import type { Rule } from "../../tools/devnet/proxy.ts";
import { assertFailed, type Range, slotsIn, sync, trySync, WIRES, within } from "./support/commands.ts";
import { orphanedBranch, servingAsFinalized } from "./support/orphans.ts";
import { hex } from "./support/rows.ts";
import { block, blockOrHeader, idsOf, slotsAskedOf, when } from "./support/rules.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { proxyTo } from "./support/servers.ts";
import { readTable } from "./support/tables.ts";
import { startTestbed } from "./support/testbed.ts";

const { devnet, assertHolds, blockAt } = await startTestbed();

/** In SSZ the message follows its own offset and the signature. */
const SSZ_MESSAGE_START = 4 + 96;
const SPREAD_FLIPS = 6;

/** Where to flip: in the slot and the parent root, which steer the checks, and evenly through the whole message. */
function flipPositions(body: Buffer, wire: string): number[] {
  const after = (text: string) => body.indexOf(text) + text.length;
  const [start, end, slot, parentRoot] =
    wire === "ssz"
      ? [SSZ_MESSAGE_START, body.length, SSZ_MESSAGE_START, SSZ_MESSAGE_START + 16]
      : [after('"message":'), body.lastIndexOf(',"signature"'), after('"slot":"') + 1, after('"parent_root":"0x')];
  const step = (end - 1 - start) / SPREAD_FLIPS;
  return [slot, parentRoot, ...slotsIn([1, SPREAD_FLIPS + 1]).map((count) => start + Math.floor(count * step))];
}

/** Damages the block however it is asked for. */
function flipping(slot: number, wire: string, flip: number): Rule {
  return when(block(idsOf(blockAt(slot))), async (_, forward) => {
    const reply = await forward();
    reply.body[flipPositions(reply.body, wire)[flip]] ^= 1;
    return reply;
  });
}

const { finalizedSlot } = devnet;
const TARGETS: Record<string, { slot: number; range: Range }> = {
  "the first block of a range": { slot: 10, range: [10, 14] },
  "a block in the middle of a range": { slot: 69, range: [67, 72] },
  "the last block of a range": { slot: 87, range: [84, 88] },
  "the finalized block": { slot: finalizedSlot, range: [finalizedSlot - 3, finalizedSlot + 1] },
};

for (const wire of WIRES) {
  describe(`one flipped byte over ${wire}`, () => {
    for (const [target, { slot, range }] of Object.entries(TARGETS)) {
      test(`in ${target} is never stored`, async () => {
        const store = scratchDirectory();
        for (let flip = 0; flip < 2 + SPREAD_FLIPS; flip++) {
          const node = await proxyTo(devnet, flipping(slot, wire, flip));
          const reason = new RegExp(`failed: .*(cannot get slot ${slot} |the chain before ${slot} should end in)`);
          assertFailed(await trySync(node, { ...within(range), wire, store }), reason);
        }
        await assertHolds(store);
      });
    }

    test("is made up for by an honest second node, whichever is asked first", async () => {
      const range: Range = [67, 72];
      const node = await proxyTo(devnet, flipping(69, wire, SPREAD_FLIPS));
      await assertHolds(await sync([node, devnet], { ...within(range), wire }), range);
      await assertHolds(await sync([devnet, node], { ...within(range), wire }), range);
    });
  });
}

test("two neighbouring chunks that do not link are both fetched again", async () => {
  // The first node is on another branch altogether, so nothing that it says can give it away.
  const branch = await orphanedBranch(blockAt(22), [23, 24]);
  const onBranch = servingAsFinalized(branch);
  const atItsTip: Rule = (request, forward) =>
    onBranch({ ...request, path: request.path.replace(/\w+$/, "24") }, forward);
  const astray = await proxyTo(devnet, when(blockOrHeader(["head", "finalized"]), atItsTip, onBranch));
  const store = await sync(devnet, { ...within([32, 40]), "chunk-size": 8 });
  await sync(astray, { ...within([16, 24]), store });
  assert.equal((await readTable(store, "blocks")).find(({ slot }) => slot === 23)?.block_root, hex(branch[0].root));

  const honest = await proxyTo(devnet);
  await assertHolds(await sync(honest, { ...within([24, 32]), store }), [16, 40]);
  assert.deepEqual(slotsAskedOf(honest), slotsIn([16, 32]));
});
