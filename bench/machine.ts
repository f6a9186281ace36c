import { readFileSync } from "node:fs";
import { availableParallelism, cpus, totalmem } from "node:os";

const NOTABLE_FLAGS = { avx2: "AVX2", avx512f: "AVX-512", avx512ifma: "AVX-512 IFMA", sha_ni: "SHA-NI" };

export function hasCpuFlag(flag: string): boolean {
  return readFileSync("/proc/cpuinfo", "utf8").split(/\s+/).includes(flag);
}

export function describeMachine(): string {
  const flags = Object.entries(NOTABLE_FLAGS).flatMap(([flag, name]) => (hasCpuFlag(flag) ? [name] : []));
  const processor = [cpus()[0]?.model, ...flags].join(", ");
  return `${availableParallelism()} cores (${processor}) and ${Math.round(totalmem() / 2 ** 30)} GiB`;
}
