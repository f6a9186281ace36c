// One endpoint's node: it lives through the world's reorg, and goes wrong as the dice say for each request.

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
import type { Clock } from "./clock.ts";
import type { Dice } from "./dice.ts";
import { dripped, MishapCourse } from "./mishap.ts";
import { type Role, viewOf } from "./roles.ts";
import type { Tally } from "./tally.ts";
import { type Answer, END, FIRST, FORK, ORPHANED_HEAD, type Subject, type View, type World } from "./world.ts";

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
  /** Counts the run's requests for data, to all endpoints. */
  work: { requests: number };
  /** Called when the node turns to another network. */
  onSwitch?: () => void;
}

const NO_BACKEND: Reply = { status: 503, headers: { "content-type": "text/html" }, body: "<h1>No backend</h1>" };

/** After this many tries a request is answered well, so that every run ends. */
const FAULTY_TRIES = 2;

/** An SSZ block starts with an offset and the signature, which is outside its root. */
const SSZ_MESSAGE_START = 100;

/** No check could catch a lie about a dataset or about each log, or about which block is final. */
const ONLY_ABOUT: Partial<Record<NodeFault, Subject["kind"][]>> = {
  lag: ["head", "block", "logs"],
  "false 404": ["block", "logs", "dataset"],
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

function isForData({ kind, positions }: Subject): boolean {
  return kind === "dataset" || positions.some((position) => position >= FIRST);
}

/** The last position at which a backend that is still on the orphaned branch answers. It starts after the fork. */
function lastStalePosition({ dice, faults }: Weather, view: View): number {
  if (!faults.includes("orphan") || !["reorged", "late", "final"].includes(view)) return FORK;
  const passesTheRange = view === "final" && dice.chance("many orphans", 50);
  return dice.between("last orphan", FORK + 1, passesTheRange ? END + 1 : ORPHANED_HEAD);
}

export class SimulatedNode {
  readonly #world: World;
  readonly #role: Role;
  readonly #clock: Clock;
  readonly #tally: Tally;
  #weather: Weather | undefined;
  #course: MishapCourse | undefined;
  #tries = new Map<string, number>();
  /** What it has done in this run. */
  #deeds = new Set<string>();

  constructor(world: World, role: Role, clock: Clock, tally: Tally) {
    this.#world = world;
    this.#role = role;
    this.#clock = clock;
    this.#tally = tally;
  }

  /** For the next run. With none, the node only plays its role, and time stands still. */
  set weather(weather: Weather | undefined) {
    const { mishap } = this.#role;
    this.#weather = weather;
    this.#course = mishap && weather?.dice.chance("mishap", 70) ? new MishapCourse(mishap, weather.dice) : undefined;
    this.#tries.clear();
    this.#deeds.clear();
  }

  describe(): string {
    return [...this.#deeds].join(", ");
  }

  readonly rule = async (request: ProxyRequest): Promise<Reply | Fault> => {
    if (request.path.startsWith("/eth/v1/events")) return this.#world.notFound(request);
    const subject = this.#world.subjectOf(request);
    const weather = this.#weather;
    if (weather) this.#clock.tick(subject);
    const turn = weather && this.#course?.next(weather.work.requests);
    if (weather && isForData(subject)) weather.work.requests++;
    this.#note(turn ? this.#role.mishap : this.#role.condition);
    if (turn === "refused") return this.#withFault("503", NO_BACKEND);

    const role = typeof turn === "object" ? { logs: this.#role.logs, ...turn } : this.#role;
    const view = viewOf(role, this.#clock.moment);
    this.#deeds.add(`at "${view}"`);
    const honest = await this.#world.answer(request, () => view, role);
    if (turn === "dripped") return dripped(honest);
    if (!weather) return honest;

    const tries = (this.#tries.get(subject.name) ?? 0) + 1;
    this.#tries.set(subject.name, tries);
    const lastStale = tries <= FAULTY_TRIES ? lastStalePosition(weather, view) : FORK;
    const isStale = (position = FORK): boolean => position > FORK && position <= lastStale;
    // Orphans' logs, with a header that agrees, would be a lie that only a sample could catch.
    if (subject.kind !== "logs" && subject.positions.some(isStale)) {
      const stale = await this.#world.answer(request, (position) => (isStale(position) ? "dead" : view), role);
      return this.#withFault("orphan", stale);
    }

    const dice = weather.dice.for(`${subject.name} ${tries}`);
    const isSpared = tries > FAULTY_TRIES && subject.kind !== "head";
    if (!isSpared && subject.kind === "logs" && dice.chance("query fails", weather.percent)) {
      const failed = await this.#world.answer(request, () => view, { ...role, failsQueries: true });
      return this.#withFault("failed query", failed);
    }
    if (isSpared || weather.faults.length === 0 || !dice.chance("fault", weather.percent)) return honest;
    const fault = dice.pick("kind", weather.faults);
    if (ONLY_ABOUT[fault]?.includes(subject.kind) === false) return honest;
    const outcome = await this.#misbehave(fault, request, honest, view, dice);
    return outcome ? this.#withFault(fault, outcome) : honest;
  };

  /** Counts each kind once a run. */
  #note(kind: Role["condition" | "mishap"]): void {
    if (!kind || this.#deeds.has(kind)) return;
    this.#deeds.add(kind);
    this.#tally.add("endpoints", kind);
    if (kind === "of another network") this.#weather?.onSwitch?.();
  }

  #withFault(fault: NodeFault | "failed query", outcome: Reply | Fault): Reply | Fault {
    this.#tally.add("node faults", fault);
    this.#deeds.add(fault);
    return outcome;
  }

  async #misbehave(fault: NodeFault, request: ProxyRequest, honest: Answer, view: View, dice: Dice) {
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
        return NO_BACKEND;
      case "lag":
        if (view === "behind" || view.startsWith("foreign")) return undefined;
        return this.#world.answer(request, () => "early", this.#role);
      case "false 404":
        return this.#world.notFound(request);
      case "damaged":
        return honest.status === 200 ? damaged(honest, this.#world.hashedFields, dice) : undefined;
      case "orphan":
        return undefined;
    }
  }
}
