// Plays one seed: runs with faults, each followed by a look at the store, and then a run without them.

import assert from "node:assert/strict";
import { FAILURE, type Flags, fetchArguments, slotsIn } from "../e2e/support/commands.ts";
import { Clock } from "./clock.ts";
import { Dice } from "./dice.ts";
import { Endpoints } from "./endpoints.ts";
import { Inspector } from "./inspector.ts";
import { type Command, type Plan, planOf, processesOf, storeKindOf } from "./plan.ts";
import { isPruned, pruneOf, refillOf } from "./pruning.ts";
import type { Tally } from "./tally.ts";
import type { Hazards, Outcome, Target } from "./target.ts";
import type { World } from "./world.ts";

/** However slow the machine, a run without faults must not give up. */
const PATIENT: Flags = { "retry-for": 100 };

/** A follower waits for ever for its chain to come back, so it is stopped this long after the chain has gone. */
const STRANDED_MS = 1500;

export class SeedRun {
  /** Each run and how it ended, for the report of a failure. */
  readonly log: string[] = [];
  readonly #seed: number;
  readonly #dice: Dice;
  readonly #world: World;
  readonly #target: Target;
  readonly #tally: Tally;
  readonly #plan: Plan;
  readonly #clock: Clock;
  readonly #endpoints: Endpoints;
  readonly #inspector: Inspector;
  #powerLosses = 0;

  constructor(seed: number, world: World, target: Target, tally: Tally) {
    this.#seed = seed;
    this.#dice = new Dice(seed);
    this.#world = world;
    this.#target = target;
    this.#tally = tally;
    this.#plan = planOf(seed, world);
    this.#clock = new Clock(this.#dice.for("node"), tally);
    this.#endpoints = new Endpoints(world, this.#plan.endpoints, this.#clock, tally);
    this.#inspector = new Inspector(world, this.#plan, target, storeKindOf(seed) === "clickhouse", this.log);
  }

  async play(): Promise<void> {
    const { story, events, prelude, commands, firstMoment } = this.#plan;
    this.#tally.add("stories", `${story}, ${this.#world.layer.schema}`);
    if (events) this.#tally.add("seeds with contracts", `${storeKindOf(this.#seed)}, ${events.source}`);
    await this.#endpoints.start();
    try {
      if (prelude) {
        this.#clock.moment = prelude.moment;
        await this.#runCleanly(prelude.command);
        await this.#inspector.look();
        if (prelude.moment === "orphaned") this.#tally.add("node faults", "reorg");
      }
      this.#clock.moment = firstMoment;
      for (const command of commands) await this.#converge(command, this.#dice.for(command.verb.join()));
      await this.#verify();
      if (isPruned(this.#seed)) await this.#prune();
    } finally {
      await this.#endpoints.close();
    }
  }

  /** It holds the raw replies, which the oracle does not know, against their hashes and the derived rows. */
  async #verify(): Promise<void> {
    const { code, stdout } = await this.#run(["verify"], {});
    assert.equal(code, 0, `verify finds fault:\n${stdout}`);
  }

  async #prune(): Promise<void> {
    const [plan, kind, dice] = [this.#plan, storeKindOf(this.#seed), this.#dice.for("prune")];
    const prune = pruneOf(this.#seed, plan, this.#world.layer);
    const check = await this.#inspector.beginPrune(prune);
    const hasLanded = () => Math.max(...check.floors.values()) > 0;
    const powerLosses = this.#powerLosses;
    for (let run = 0, isDone = false; run < 3 && !isDone; run++) {
      const haste = { "retry-for": dice.pick(`retry for ${run}`, [0, 3]) };
      const hazardsOf = (process: number) => ({ strikes: dice.for(`strike ${run} ${process}`), isPrune: true });
      const outcomes = await this.#runAtOnce(prune.command, haste, hazardsOf);
      for (const outcome of outcomes) this.#takeIn(outcome, dice.for(run));
      isDone = outcomes.every(({ code }) => code === 0);
      await this.#inspector.look({ wasCutShort: !isDone });
      if (outcomes.some(({ strike }) => strike?.kills))
        this.#tally.add("crashes of a prune", `${kind}, ${hasLanded() ? "after" : "before"} its commit`);
    }

    await this.#runCleanly(prune.command);
    assert.ok(this.#target.isDurable(), "the prune succeeded, and a power loss could still undo it");
    await this.#inspector.look();
    if (plan.loaders.length === 1 && !plan.events) check.assertBlocksAreCut(plan.chunkSize);
    // A power loss may bring back a hidden file, which then goes with its retired folder.
    if (this.#target.leftovers && powerLosses === this.#powerLosses)
      assert.deepEqual(await this.#target.leftovers(check.floors.get("blocks") ?? 0), [], "the room is not freed");
    this.#inspector.endPrune();
    this.#tally.add("prunes", `${kind}, ${hasLanded() ? (prune.rawOnly ? "of replies" : "of rows") : "of nothing"}`);
    await this.#verify();
    if (!prune.isUndone) return;

    this.#tally.add("prunes that a start has undone", kind);
    for (const command of refillOf(plan)) await this.#converge(command, dice.for(command.verb.join()));
  }

  async #converge(command: Command, dice: Dice): Promise<void> {
    const runs = dice.between("runs", 2, storeKindOf(this.#seed) === "clickhouse" ? 2 : 4);
    for (let run = 0; run < runs; run++) {
      if (await this.#runWithFaults(command, dice.for(run))) break;
      if (dice.chance(`time passes ${run}`, 60)) this.#clock.moveOn();
    }

    this.#clock.moment = "final";
    await this.#runCleanly(command);
    // Exit code 0 is a promise, which a power loss must not break.
    assert.ok(this.#target.isDurable(), "the run succeeded, and a power loss could still undo it");
    await this.#inspector.look();
    this.#inspector.assertComplete(command.achieves);
    if (this.#inspector.hasUnverifiedEvents)
      this.#tally.add("stores with rows from eth_getLogs", storeKindOf(this.#seed));
  }

  async #runCleanly(command: Command): Promise<void> {
    this.#endpoints.setWeather();
    for (const { code } of await this.#runAtOnce(command, PATIENT, () => ({}))) {
      assert.equal(code, 0, "a run without faults has failed");
    }
  }

  /** Gives whether it succeeded all the same. */
  async #runWithFaults(command: Command, dice: Dice): Promise<boolean> {
    const stranded = new AbortController();
    const stopLater = () => setTimeout(() => stranded.abort(), STRANDED_MS).unref();
    this.#endpoints.setWeather(dice, command.verb.includes("--follow") ? stopLater : undefined);
    const haste = { "retry-for": dice.pick("retry for", [0, 3, 3, 3]), timeout: command.asksNode ? 1 : undefined };
    const outcomes = await this.#runAtOnce(command, haste, (process) => ({
      strikes: process === 0 ? dice.for("strike") : dice.for(`strike ${process}`),
      stop: stranded.signal,
    }));
    // A follower that is told to stop exits 0, whatever is left.
    const successes = stranded.signal.aborted ? 0 : outcomes.filter(({ code }) => code === 0).length;
    for (const outcome of outcomes) this.#takeIn(outcome, dice);

    await this.#inspector.look();
    if (successes > 0) this.#inspector.assertNoGap(command.achieves, successes === outcomes.length);
    return successes === outcomes.length;
  }

  #takeIn({ code, signal, stderr, strike }: Outcome, dice: Dice): void {
    if (stderr.includes("gives wrong answers to eth_getLogs")) this.#inspector.excuseEvents();
    if (strike) {
      const kind = storeKindOf(this.#seed);
      this.#tally.add(strike.kills ? "crashes" : "I/O errors", strike.kills ? kind : `${kind}, ${strike.effect}`);
      this.#tally.add(`steps struck in ${kind}`, strike.step);
      const { events } = this.#plan;
      if (events)
        this.#tally.add(`${strike.kills ? "crashes" : "I/O errors"} with contracts`, `${kind}, ${events.source}`);
    }
    if (!(strike?.kills && signal === "SIGKILL") && code !== 0) {
      assert.equal(code, FAILURE, "a run has ended neither with success nor with a failure");
      assert.match(stderr, /^chainkeep: .+\n$/m, "a run has failed without saying why");
    }
    if (strike && this.#target.losePower && dice.chance("power loss", 50)) {
      this.log.push("power loss");
      this.#powerLosses++;
      this.#tally.add("power losses", strike.kills ? "at a crash" : "after an I/O error");
      this.#target.losePower(dice.for("power loss"));
    }
  }

  async #runAtOnce(command: Command, patience: Flags, hazardsOf: (process: number) => Hazards): Promise<Outcome[]> {
    const { urls } = this.#endpoints;
    const runs = slotsIn([0, processesOf(this.#seed)]).map((process) => {
      // The order of the endpoints must not matter.
      const first = this.#dice.between(`first endpoint ${process}`, 0, urls.length - 1);
      const asked = command.asksNode ? [...urls.slice(first), ...urls.slice(0, first)] : [];
      const nodes = asked.flatMap((url) => [`--${this.#world.layer.nodeFlag}`, url]);
      const args = [...command.verb, ...nodes, ...fetchArguments([], { ...command.flags, ...patience })];
      return this.#run(args, hazardsOf(process));
    });
    const outcomes = await Promise.all(runs);
    if (command.asksNode) this.log.push(...this.#endpoints.describe().map((line) => `  ${line}`));
    return outcomes;
  }

  async #run(args: string[], hazards: Hazards): Promise<Outcome> {
    const moment = this.#clock.moment;
    this.log.push(`chainkeep ${args.join(" ")}`);
    const outcome = await this.#target.run(args, hazards);
    const { code, signal, stderr, strike } = outcome;
    this.log.push(
      ...stderr.split("\n").flatMap((line) => (line === "" ? [] : `    ${line}`)),
      `  the chain went from "${moment}" to "${this.#clock.moment}"`,
      `  ${strike ? `${strike.effect} (${strike.step}); ` : ""}${signal ?? `exit code ${code}`}`,
    );
    return outcome;
  }
}
