// Plays one seed: runs with faults, each followed by a look at the store, and then a run without them.

import assert from "node:assert/strict";
import { startProxy } from "../../tools/devnet/proxy.ts";
import { FAILURE, type Flags, fetchArguments, slotsIn } from "../e2e/support/commands.ts";
import { Dice } from "./dice.ts";
import { NODE_FAULTS, SimulatedNode } from "./node.ts";
import { type Command, type Plan, planOf, storeKindOf } from "./plan.ts";
import type { Tally } from "./tally.ts";
import type { Outcome, Target } from "./target.ts";
import { assertComplete, assertWhole, type Coverage, selectionOf } from "./whole.ts";
import { FORK, type World } from "./world.ts";

/** However slow the machine, a run without faults must not give up. */
const PATIENT: Flags = { "retry-for": 100 };

export class SeedRun {
  /** Each run and how it ended, for the report of a failure. */
  readonly log: string[] = [];
  readonly #seed: number;
  readonly #dice: Dice;
  readonly #world: World;
  readonly #target: Target;
  readonly #tally: Tally;
  readonly #plan: Plan;
  readonly #node: SimulatedNode;
  #nodeUrl = "";
  /** Blocks that nothing may take away any more. */
  #kept = { loaded: [] as number[], derived: [] as number[] };

  constructor(seed: number, world: World, target: Target, tally: Tally) {
    this.#seed = seed;
    this.#dice = new Dice(seed);
    this.#world = world;
    this.#target = target;
    this.#tally = tally;
    this.#plan = planOf(seed, world);
    this.#node = new SimulatedNode(world, this.#dice.for("node"), tally);
  }

  async play(): Promise<void> {
    const { story, prelude, commands, firstMoment } = this.#plan;
    this.#tally.add("stories", `${story}, ${this.#world.layer.schema}`);
    const proxy = await startProxy("", this.#node.rule);
    this.#nodeUrl = proxy.url;
    try {
      if (prelude) {
        this.#node.moment = prelude.moment;
        await this.#runCleanly(prelude.command);
        await this.#look();
        if (prelude.moment === "orphaned") this.#tally.add("node faults", "reorg");
      }
      this.#node.moment = firstMoment;
      for (const command of commands) await this.#converge(command, this.#dice.for(command.verb.join()));
      // It holds the raw replies, which the oracle does not know, against their hashes and the derived rows.
      const { code, stdout } = await this.#run(["verify"]);
      assert.equal(code, 0, `verify finds fault:\n${stdout}`);
    } finally {
      await proxy.close();
    }
  }

  async #converge(command: Command, dice: Dice): Promise<void> {
    const runs = dice.between("runs", 2, storeKindOf(this.#seed) === "clickhouse" ? 2 : 4);
    for (let run = 0; run < runs; run++) {
      if (await this.#runWithFaults(command, dice.for(run))) break;
      if (dice.chance(`time passes ${run}`, 60)) this.#node.moveOn();
    }

    this.#node.weather = undefined;
    this.#node.moment = "final";
    await this.#runCleanly(command);
    // Exit code 0 is a promise, which a power loss must not break.
    assert.ok(this.#target.isDurable(), "the run succeeded, and a power loss could still undo it");
    assertComplete(this.#plan, await this.#look(), command.achieves);
  }

  async #runCleanly(command: Command): Promise<void> {
    const { code } = await this.#run(this.#argumentsOf(command, PATIENT));
    assert.equal(code, 0, "a run without faults has failed");
  }

  /** Gives whether it succeeded all the same. */
  async #runWithFaults(command: Command, dice: Dice): Promise<boolean> {
    const faults = NODE_FAULTS.filter((fault) => dice.chance(fault, 45));
    this.#node.weather = { dice: dice.for("node"), faults, percent: dice.pick("percent", [3, 10, 25]) };
    const haste = { "retry-for": dice.pick("retry for", [0, 3, 3, 3]), timeout: command.asksNode ? 1 : undefined };
    const { code, signal, stderr, strike } = await this.#run(this.#argumentsOf(command, haste), dice.for("strike"));

    if (strike) {
      const kind = storeKindOf(this.#seed);
      this.#tally.add(strike.kills ? "crashes" : "I/O errors", strike.kills ? kind : `${kind}, ${strike.effect}`);
      this.#tally.add(`steps struck in ${kind}`, strike.step);
    }
    if (!(strike?.kills && signal === "SIGKILL") && code !== 0) {
      assert.equal(code, FAILURE, "a run has ended neither with success nor with a failure");
      assert.match(stderr, /^chainkeep: .+\n$/m, "a run has failed without saying why");
    }
    if (strike && this.#target.losePower && dice.chance("power loss", 50)) {
      this.log.push("power loss");
      this.#tally.add("power losses", strike.kills ? "at a crash" : "after an I/O error");
      this.#target.losePower(dice.for("power loss"));
    }
    const blocks = (await this.#look()).get("blocks");
    if (code === 0) assert.deepEqual(blocks?.loaded, slotsIn(this.#plan.range), "a run has succeeded with a gap");
    return code === 0;
  }

  #argumentsOf({ verb, flags, asksNode }: Command, patience: Flags): string[] {
    const node = asksNode ? { [this.#world.layer.nodeFlag]: this.#nodeUrl } : {};
    return [...verb, ...fetchArguments([], { ...node, ...flags, ...patience })];
  }

  async #run(args: string[], strikes?: Dice): Promise<Outcome> {
    const moment = this.#node.moment;
    this.log.push(`chainkeep ${args.join(" ")}`);
    const outcome = await this.#target.run(args, strikes);
    const { code, signal, stderr, strike } = outcome;
    this.log.push(
      ...stderr.split("\n").flatMap((line) => (line === "" ? [] : `    ${line}`)),
      `  the node went from "${moment}" to "${this.#node.moment}"`,
      `  ${strike ? `${strike.effect} (${strike.step}); ` : ""}${signal ?? `exit code ${code}`}`,
    );
    return outcome;
  }

  async #look(): Promise<Map<string, Coverage>> {
    const tables = await this.#target.read(selectionOf(this.#world, this.#plan));
    const mayLag = storeKindOf(this.#seed) === "clickhouse";
    const coverages = tables ? assertWhole(this.#world, this.#plan, tables, mayLag) : new Map<string, Coverage>();
    for (const [name, { loaded, derived, orphaned }] of coverages) {
      this.log.push(`  ${name}: loaded ${loaded}; derived ${derived}; orphaned ${orphaned}`);
    }

    const blocks = coverages.get("blocks");
    for (const stage of ["loaded", "derived"] as const) {
      const now = blocks?.[stage] ?? [];
      const lost = this.#kept[stage].filter((position) => !now.includes(position));
      assert.ok(lost.length === 0, `blocks that were ${stage} are gone: ${lost}`);
      // A reorg takes away all that is above its ancestor.
      const isSafe = (position: number) => position <= FORK || this.#plan.prelude?.moment === "final";
      if (this.#target.isDurable()) this.#kept[stage] = now.filter(isSafe);
    }
    return coverages;
  }
}
