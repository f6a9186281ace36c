// Node's spec report, followed by the cause of each test file that died. Node's own summary says only "test failed".

import { resolve } from "node:path";
import { Readable } from "node:stream";
import { spec, type TestEvent } from "node:test/reporters";

const LAST_LINES = 40;

/** What Node adds to the error of a file whose process failed while none of its tests did. */
interface Ending {
  exitCode?: number | null;
  signal?: string | null;
}

export default async function* report(events: AsyncIterable<TestEvent>): AsyncGenerator<string> {
  const stderrOf = new Map<string, string[]>();
  const deaths: string[] = [];

  async function* noting(): AsyncGenerator<TestEvent> {
    for await (const event of events) {
      if (event.type === "test:stderr") {
        const file = resolve(event.data.file);
        stderrOf.set(file, [...(stderrOf.get(file) ?? []), event.data.message].slice(-LAST_LINES));
      } else if (event.type === "test:fail") {
        const { name, details } = event.data;
        const { exitCode, signal } = details.error as Ending;
        const ending = signal ?? (exitCode && `exit code ${exitCode}`);
        if (ending) deaths.push(`\n${name} ended with ${ending}\n`, ...(stderrOf.get(resolve(name)) ?? []));
      }
      yield event;
    }
  }

  yield* Readable.from(noting()).pipe(new spec());
  yield* deaths;
}
