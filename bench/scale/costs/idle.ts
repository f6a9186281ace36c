import { setTimeout as sleep } from "node:timers/promises";
import { costOf, type Figure, FLAT } from "../figure.ts";
import { Service } from "../service.ts";
import type { Subject } from "../subject.ts";

/** The start and the first pass are left out. */
export async function idleTransformer(subject: Subject, seconds: number): Promise<Figure[]> {
  await using transformer = new Service(subject, ["transform", "run", "--continuous"]);
  await transformer.untilReady();
  const cost = await costOf(subject, async () => {
    const before = await transformer.cpuMs();
    await sleep(1000 * seconds);
    return (await transformer.cpuMs()) - before;
  });
  await transformer.stop();
  return [{ name: `${seconds} idle seconds of \`transform run --continuous\``, ...cost, target: FLAT }];
}
