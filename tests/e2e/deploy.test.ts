// What can be checked of deploy/ with no container engine. Other tests check the metrics' names.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { promtool, WITH_PROMTOOL } from "./support/operating/promtool.ts";
import { scratchDirectory } from "./support/scratch.ts";

const DEPLOY = resolve(import.meta.dirname, "../../deploy");
const cwd = join(DEPLOY, "prometheus");

test("promtool accepts the configuration and the alert rules", WITH_PROMTOOL, () => {
  promtool(["check", "config", "prometheus.yml"], { cwd });
  promtool(["check", "rules", "alerts.yml"], { cwd });
});

test("each alert fires on its fault, and none on a healthy deployment", WITH_PROMTOOL, () => {
  promtool(["test", "rules", "alerts.test.yml"], { cwd });
  const namesIn = (file: string) => new Set(readFileSync(join(DEPLOY, file), "utf8").match(/Chainkeep\w+/g));
  assert.deepEqual(namesIn("prometheus/alerts.test.yml"), namesIn("prometheus/alerts.yml"));
});

test("the dashboard's queries are PromQL", WITH_PROMTOOL, () => {
  const dashboard = readFileSync(join(DEPLOY, "grafana/chainkeep.json"), "utf8").replaceAll("$__rate_interval", "5m");
  const panels: { targets?: { expr: string }[] }[] = JSON.parse(dashboard).panels;
  const rules = panels
    .flatMap(({ targets = [] }) => targets)
    .map(({ expr }, index) => ({ record: `query_${index}`, expr }));
  assert.ok(rules.length > 0);
  const file = join(scratchDirectory(), "rules.yml");
  writeFileSync(file, JSON.stringify({ groups: [{ name: "dashboard", rules }] }));
  promtool(["check", "rules", file], { cwd });
});
