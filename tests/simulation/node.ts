// One seed's node: it lives through the world's reorg, and goes wrong as the dice say for each request.

import { setTimeout as sleep } from "node:timers/promises";
import {
  cutShort,
  DROP,
  type Fault,
  HANG,
  jsonReply,
  type ProxyRequest,
  type Reply,
} from "../../tools/devnet/proxy.ts";
import type { Dice } from "./dice.ts";
import type { Tally } from "./tally.ts";
import { type Answer, FORK, MOMENTS, type Moment, ORPHANED_HEAD, type Subject, type World } from "./world.ts";

export const NODE_FAULTS = [
  "timeout",
  "delay",
  "dropped",
  "cut short",
  "429",
  "503",
  "lag",
  "false 404",
  "damaged",
  "orphan",
] as const;

export type NodeFault = (typeof NODE_FAULTS)[number];

export interface Weather {
  dice: Dice;
  faults: readonly NodeFault[];
  /** Of requests. */
  percent: number;
}

/** After this many tries a request is answered well, so that every run ends. */
const FAULTY_TRIES = 2;

/** An SSZ block starts with an offset and the signature, which is outside its root. */
const SSZ_MESSAGE_START = 100;

/** No check could catch a lie about a dataset, or about which block is final. */
const ONLY_ABOUT: Partial<Record<NodeFault, Subject["kind"][]>> = {
  lag: ["head", "block"],
  "false 404": ["block", "dataset"],
  damaged: ["block"],
};

function damaged(answer: Answer, fields: readonly string[], dice: Dice): Answer | undefined {
  const body = Buffer.from(answer.body);
  if (answer.headers?.["content-type"]?.includes("octet-stream")) {
    const place = dice.between("byte", SSZ_MESSAGE_START, body.length - 1);
    body.writeUInt8(body.readUInt8(place) ^ 1, place);
  } else {
    const values = [...body.toString("latin1").matchAll(new RegExp(`"(${fields.join("|")})":"0x\\w+`, "g"))];
    if (values.length === 0) return undefined;
    const { index, 0: text } = dice.pick("field", values);
    body.write(text.endsWith("1") ? "2" : "1", index + text.length - 1);
  }
  return { ...answer, body };
}

export class SimulatedNode {
  readonly #world: World;
  readonly #dice: Dice;
  readonly #tally: Tally;
  #moment: Moment = "final";
  #weather: Weather | undefined;
  #tries = new Map<string, number>();
  /** How long the moment has lasted. */
  #age = { looks: 0, requests: 0 };

  constructor(world: World, dice: Dice, tally: Tally) {
    this.#world = world;
    this.#dice = dice;
    this.#tally = tally;
  }

  get moment(): Moment {
    return this.#moment;
  }

  set moment(moment: Moment) {
    this.#moment = moment;
    this.#age = { looks: 0, requests: 0 };
  }

  /** For the next run. With none, the node is honest and time stands still. */
  set weather(weather: Weather | undefined) {
    this.#weather = weather;
    this.#tries.clear();
  }

  readonly rule = async (request: ProxyRequest): Promise<Reply | Fault> => {
    if (request.path.startsWith("/eth/v1/events")) return this.#world.notFound(request);
    const subject = this.#world.subjectOf(request);
    const weather = this.#weather;
    if (weather) this.#passTime(subject);
    const moment = this.#moment;
    const honest = await this.#world.answer(request, () => moment);
    if (!weather) return honest;

    const tries = (this.#tries.get(subject.name) ?? 0) + 1;
    this.#tries.set(subject.name, tries);
    const stale = tries <= FAULTY_TRIES ? this.#stalePositions(weather, moment) : [];
    if (subject.positions.some((position) => stale.includes(position))) {
      this.#tally.add("node faults", "orphan");
      return this.#world.answer(request, (position = -1) => (stale.includes(position) ? "orphaned" : moment));
    }

    const dice = weather.dice.for(`${subject.name} ${tries}`);
    const isSpared = tries > FAULTY_TRIES && subject.kind !== "head";
    if (isSpared || weather.faults.length === 0 || !dice.chance("fault", weather.percent)) return honest;
    const fault = dice.pick("kind", weather.faults);
    if (ONLY_ABOUT[fault]?.includes(subject.kind) === false) return honest;
    const outcome = await this.#misbehave(fault, request, honest, dice);
    if (outcome) this.#tally.add("node faults", fault);
    return outcome ?? honest;
  };

  /** To the next moment, if there is one. */
  moveOn(): void {
    if (this.#moment === "orphaned") this.#tally.add("node faults", "reorg");
    this.moment = MOMENTS[MOMENTS.indexOf(this.#moment) + 1] ?? this.#moment;
  }

  /** A moment lasts some looks at the head and then some requests, so the chain may move in the middle of a job. */
  #passTime({ kind }: Subject): void {
    const dice = this.#dice.for(this.#moment);
    if (kind === "head") this.#age.looks++;
    if (this.#age.looks < dice.pick("looks", [1, 2, 2, 3, 6, 10])) return;
    if (++this.#age.requests >= dice.between("requests", 1, 30)) this.moveOn();
  }

  /**
   * Where a backend that is still on the orphaned branch answers. Two orphans in a row are believed, which a later run
   * mends unless the node has called them final. So from then on there is only one.
   */
  #stalePositions({ dice, faults }: Weather, moment: Moment): number[] {
    if (!faults.includes("orphan") || moment === "early" || moment === "orphaned") return [];
    const last = dice.between("last orphan", FORK + 1, ORPHANED_HEAD);
    return moment === "final" ? [last] : Array.from({ length: last - FORK }, (_, index) => FORK + 1 + index);
  }

  async #misbehave(fault: NodeFault, request: ProxyRequest, honest: Answer, dice: Dice) {
    switch (fault) {
      case "timeout":
        // Each costs a second or more.
        return dice.chance("rare", 20) ? HANG : undefined;
      case "delay":
        return sleep(dice.between("milliseconds", 1, 60), honest);
      case "dropped":
        return DROP;
      case "cut short":
        return cutShort(honest, dice.between("bytes", 0, honest.body.length - 1));
      case "429":
        return jsonReply(429, { message: "slow down" }, dice.chance("rare", 10) ? { "retry-after": "1" } : {});
      case "503":
        return { status: 503, headers: { "content-type": "text/html" }, body: "<h1>No backend</h1>" };
      case "lag":
        return this.#world.answer(request, () => "early");
      case "false 404":
        return this.#world.notFound(request);
      case "damaged":
        return honest.status === 200 ? damaged(honest, this.#world.hashedFields, dice) : undefined;
      case "orphan":
        return undefined;
    }
  }
}
