// Prometheus's own checker. conda-forge has no build of it, so it is not part of the toolchain.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { scratchDirectory } from "../scratch.ts";
import type { Metrics } from "./metrics.ts";

export const WITH_PROMTOOL = { skip: spawnSync("promtool", ["--version"]).status !== 0 && "promtool is not on PATH" };

export function promtool(args: readonly string[], options: { cwd?: string; input?: string } = {}): void {
  const { status, stdout, stderr } = spawnSync("promtool", args, { ...options, encoding: "utf8" });
  assert.equal(status, 0, stdout + stderr);
}

const RULES = resolve(import.meta.dirname, "../../../../deploy/prometheus/alerts.yml");

const selector = (labels: Record<string, string>) =>
  `{${Object.entries(labels).map(([name, text]) => `${name}=${JSON.stringify(text)}`)}}`;

/** A scrape, and the `alertname` and `label` of each alert that fires after it. */
export type Step = [scraped: Metrics, firing: Record<string, string>[]];

/** Replays the validators' series of real scrapes, a minute apart, through the rules that are shipped. */
export function assertValidatorAlerts(steps: Step[]): void {
  const scrapes = steps.map(([{ samples }]) => {
    const own = samples.filter(({ name }) => name.startsWith("chainkeep_validator"));
    return new Map(own.map(({ name, labels, value }) => [name + selector(labels), value]));
  });
  const input_series = [...new Set(scrapes.flatMap((one) => [...one.keys()]))].map((series) => ({
    series,
    values: scrapes.map((one) => one.get(series) ?? "stale").join(" "),
  }));
  const promql_expr_test = steps.map(([, firing], minute) => ({
    expr: 'count by (alertname, label) (ALERTS{alertstate="firing", alertname!="ChainkeepDown"})',
    eval_time: `${minute}m`,
    exp_samples: firing.map((labels) => ({ labels: selector(labels), value: 1 })),
  }));
  const file = join(scratchDirectory(), "scraped.test.yml");
  writeFileSync(
    file,
    JSON.stringify({ rule_files: [RULES], tests: [{ interval: "1m", input_series, promql_expr_test }] }),
  );
  promtool(["test", "rules", file]);
}
