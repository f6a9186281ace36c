// Reads a workload's metrics and probes as Prometheus and Kubernetes would.

import assert from "node:assert/strict";
import { send } from "../api/server.ts";
import { eventually } from "../follow-waiting.ts";
import type { Workload } from "./workload.ts";

type Labels = Record<string, string>;

interface Sample {
  name: string;
  labels: Labels;
  value: number;
}

function parseSample(line: string): Sample {
  const [, name = "", labels = "", value] = line.match(/^(\w+)(?:\{(.*)\})? (\S+)$/) ?? assert.fail(line);
  // The format's three escapes are also JSON's.
  const pairs = [...labels.matchAll(/(\w+)=("(?:[^"\\]|\\["\\n])*")/g)].map(([, label, text = ""]) => [
    label,
    JSON.parse(text),
  ]);
  return { name, labels: Object.fromEntries(pairs), value: Number(value) };
}

export class Metrics {
  readonly text: string;
  readonly samples: Sample[];

  constructor(text: string) {
    this.text = text;
    this.samples = text
      .split("\n")
      .filter((line) => /^\w/.test(line))
      .map(parseSample);
  }

  /** The samples that have at least these labels. */
  matching(name: string, labels: Labels = {}): Sample[] {
    const wanted = Object.entries(labels);
    return this.samples.filter((one) => one.name === name && wanted.every(([key, text]) => one.labels[key] === text));
  }

  /** There must be some. */
  sum(name: string, labels: Labels = {}): number {
    const found = this.matching(name, labels);
    assert.ok(found.length > 0, `there is no ${name}${JSON.stringify(labels)}`);
    return found.reduce((total, { value }) => total + value, 0);
  }
}

async function ask(workload: Workload, route: string) {
  return send({ url: await workload.address() }, `/${route}`);
}

export async function scrape(workload: Workload): Promise<Metrics> {
  const { status, bytes } = await ask(workload, "metrics");
  assert.equal(status, 200);
  return new Metrics(String(bytes));
}

export async function probe(workload: Workload, name: "health" | "ready") {
  const { status, bytes } = await ask(workload, name);
  return { code: status, ...(JSON.parse(String(bytes)) as { status: string; reason: string | null }) };
}

export function untilProbe(workload: Workload, name: "health" | "ready", code: number) {
  return eventually(async () => {
    const answer = await probe(workload, name);
    assert.equal(answer.code, code, `/${name} says ${JSON.stringify(answer)}:\n${workload.log()}`);
    return answer;
  });
}
