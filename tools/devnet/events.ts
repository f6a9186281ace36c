// The Beacon API's event stream. Lodestar's own route sends no headers until the first event, so a client of it could
// not tell that it is subscribed.

import { routes } from "@lodestar/api";
import { computeEpochAtSlot, computeStartSlotAtEpoch } from "@lodestar/state-transition";
import type { Epoch, RootHex } from "@lodestar/types";
import { toRootHex } from "@lodestar/utils";
import type { FastifyInstance } from "fastify";
import type { Chain, ChainBlock, HeadChange } from "./chain.ts";

type BeaconEvent = routes.events.BeaconEvent;
const { EventType, getEventSerdes } = routes.events;

const TOPICS: readonly string[] = [
  EventType.head,
  EventType.block,
  EventType.chainReorg,
  EventType.finalizedCheckpoint,
];

const executionOptimistic = false;

const roots = ({ root, signed }: ChainBlock): { block: RootHex; state: RootHex } => ({
  block: toRootHex(root),
  state: toRootHex(signed.message.stateRoot),
});

function headEvent(chain: Chain, oldHead: ChainBlock): BeaconEvent {
  const { head } = chain;
  const epoch = computeEpochAtSlot(head.slot);
  const lastRootBefore = (before: Epoch): RootHex => roots(chain.atOrBefore(computeStartSlotAtEpoch(before) - 1)).block;
  const message = {
    slot: head.slot,
    ...roots(head),
    epochTransition: epoch > computeEpochAtSlot(oldHead.slot),
    previousDutyDependentRoot: lastRootBefore(epoch - 1),
    currentDutyDependentRoot: lastRootBefore(epoch),
    executionOptimistic,
  };
  return { type: EventType.head, message };
}

function reorgEvent({ head }: Chain, { oldHead, ancestor }: HeadChange): BeaconEvent {
  const message = {
    slot: head.slot,
    epoch: computeEpochAtSlot(head.slot),
    depth: oldHead.slot - ancestor.slot,
    oldHeadBlock: roots(oldHead).block,
    oldHeadState: roots(oldHead).state,
    newHeadBlock: roots(head).block,
    newHeadState: roots(head).state,
    executionOptimistic,
  };
  return { type: EventType.chainReorg, message };
}

function* eventsOf(chain: Chain, change: HeadChange): Generator<BeaconEvent> {
  for (const added of change.added) {
    yield { type: EventType.block, message: { slot: added.slot, block: roots(added).block, executionOptimistic } };
  }
  if (change.ancestor !== change.oldHead) yield reorgEvent(chain, change);
  yield headEvent(chain, change.oldHead);
  if (change.finalityAdvanced) {
    const { epoch } = chain.head.state.finalizedCheckpoint;
    yield { type: EventType.finalizedCheckpoint, message: { ...roots(chain.finalized), epoch, executionOptimistic } };
  }
}

export function registerEventStream(server: FastifyInstance, chain: Chain): void {
  const serdes = getEventSerdes(chain.config);
  server.get<{ Querystring: { topics?: string[] } }>("/eth/v1/events", ({ query }, reply) => {
    const { topics = [""] } = query;
    const unknown = topics.find((topic) => !TOPICS.includes(topic));
    if (unknown !== undefined) return void reply.status(400).send({ code: 400, message: `Invalid topic '${unknown}'` });

    const stream = reply.hijack().raw;
    stream.writeHead(200, { "content-type": "text/event-stream", "cache-control": "no-cache" }).flushHeaders();
    const unsubscribe = chain.subscribe((change) => {
      for (const event of eventsOf(chain, change).filter(({ type }) => topics.includes(type))) {
        stream.write(`event: ${event.type}\ndata: ${JSON.stringify(serdes.toJson(event))}\n\n`);
      }
    });
    stream.on("close", unsubscribe);
  });
}
