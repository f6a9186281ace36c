// The outcomes as Markdown, for the manual.

import type { Floor } from "./floor/floor.ts";
import { KERNEL_UNITS } from "./floor/kernels.ts";
import { unitsOf } from "./nodes/node.ts";
import type { Result } from "./race.ts";
import type { Target } from "./scenarios/scenario.ts";

export const number = (value: number, decimals = 0): string =>
  value.toLocaleString("en-US", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });

const blocksOf = ({ rows }: Result): number => rows.blocks ?? 0;

const cpuMsPerBlock = (result: Result): number => (1000 * result.cpuSeconds) / blocksOf(result);

export const list = (items: readonly string[]): string => items.map((item) => `- ${item}`).join("\n");

/** The first `textColumns` are aligned left, and the others right. */
export function table(heads: string[], textColumns: number, rows: string[][]): string {
  const line = (cells: string[]) => `| ${cells.join(" | ")} |`;
  const rule = `|${heads.map((_, column) => (column < textColumns ? "---" : "--:")).join("|")}|`;
  return [line(heads), rule, ...rows.map(line)].join("\n");
}

export function figuresTable(results: readonly Result[]): string {
  const figures = ["Runs", "CPU s", "Wall s", "CPU ms a block", "Blocks/s", "Peak MiB", "Stored MB"];
  const rows = results.map((result) => [
    result.name,
    `${number(result.range.length)} ${unitsOf(result.range.layer)}`,
    number(result.runs.length),
    number(result.cpuSeconds, 2),
    number(result.wallSeconds, 2),
    number(cpuMsPerBlock(result), 2),
    number(blocksOf(result) / result.wallSeconds),
    number(result.peakMiB),
    number(result.bytes / 1e6, 1),
  ]);
  return table(["Program", "Range", ...figures], 2, rows);
}

export function gethTable(results: readonly Result[]): string {
  const figures = ["Runs", "Blocks/s", "CPU ms a block", "geth's CPU ms a block", "Peak MiB", "Stored MB"];
  const rows = results.map((result) => [
    result.name,
    number(result.runs.length),
    number(blocksOf(result) / result.wallSeconds),
    number(cpuMsPerBlock(result), 1),
    result.nodeCpuSeconds === undefined ? "" : number((1000 * result.nodeCpuSeconds) / blocksOf(result), 1),
    number(result.peakMiB),
    number(result.bytes / 1e6, 1),
  ]);
  return table(["Program", ...figures], 1, rows);
}

/** Each result has one table, whose rows are the events. */
export function eventsTable(results: readonly Result[]): string {
  const figures = ["Blocks", "Events", "Runs", "CPU s", "Wall s", "Events/s", "Events a CPU s"];
  const rows = results.map(({ name, range, rows, runs, cpuSeconds, wallSeconds, traffic, peakMiB, bytes }) => {
    const [events = 0] = Object.values(rows);
    return [
      name,
      number(range.length),
      number(events),
      number(runs.length),
      number(cpuSeconds, 2),
      number(wallSeconds, 2),
      number(events / wallSeconds),
      number(events / cpuSeconds),
      traffic ? number(traffic.calls) : "",
      traffic ? number(traffic.bytes / 1e6, 1) : "",
      number(peakMiB),
      number(bytes / 1e6, 1),
    ];
  });
  return table(["Program", ...figures, "Calls", "Download MB", "Peak MiB", "Stored MB"], 1, rows);
}

export function tracesTable(results: readonly Result[]): string {
  const figures = ["Blocks", "Frames", "Runs", "CPU s", "Wall s", "Calls", "Download MB", "Peak MiB", "Stored MB"];
  const rows = results.map(({ name, range, rows, runs, cpuSeconds, wallSeconds, traffic, peakMiB, bytes }) => [
    name,
    number(range.length),
    number(rows.traces ?? 0),
    number(runs.length),
    number(cpuSeconds, 2),
    number(wallSeconds, 2),
    traffic ? number(traffic.calls) : "",
    traffic ? number(traffic.bytes / 1e6, 1) : "",
    number(peakMiB),
    number(bytes / 1e6, 1),
  ]);
  return table(["Program", ...figures], 1, rows);
}

export function targetsTable(targets: readonly Target[]): string {
  const rows = targets.map(({ work, aim, ratios }) => {
    if (ratios.length === 0) return [work, aim, "", "not measured"];
    const measured = ratios.map(({ value, meaning }) => `${value.toPrecision(3)} ${meaning}`).join(", ");
    return [work, aim, measured, ratios.every(({ met }) => met) ? "met" : "missed"];
  });
  return table(["Work", "Target", "Measured", "Result"], 4, rows);
}

export function floorsTable(floors: readonly Floor[]): string {
  const rows = floors.flatMap(({ result, shares }) => {
    const floorMs = shares.reduce((total, { amount, rate }) => total + (1000 * amount) / rate, 0);
    const ratio = `${number(cpuMsPerBlock(result) / floorMs, 2)} times`;
    return [
      [
        `${result.name}, ${result.range.layer}`,
        "all",
        "",
        "",
        number(floorMs, 2),
        number(cpuMsPerBlock(result), 2),
        ratio,
      ],
      ...shares.map(({ kernel, amount, rate }) => {
        const inUnits =
          KERNEL_UNITS[kernel] === "bytes"
            ? [`${number(amount / 1e3)} KB`, `${number(rate / 1e6)} MB/s`]
            : [number(amount), `${number(1e6 / rate, 2)} µs each`];
        return ["", `\`${kernel}\``, ...inUnits, number((1000 * amount) / rate, 2), "", ""];
      }),
    ];
  });
  return table(["Program", "Kernel", "Work a block", "Speed", "Floor ms", "Our CPU ms", "Ratio"], 2, rows);
}
