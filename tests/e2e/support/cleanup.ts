// Ends what a test has started. Tests that run side by side are cleaned up together, after the last of them.

import { afterEach, beforeEach } from "node:test";

const cleanups: (() => unknown)[] = [];
let testsUnderWay = 0;

beforeEach(() => void testsUnderWay++);
afterEach(async () => {
  if (--testsUnderWay === 0) await Promise.all(cleanups.splice(0).map((cleanup) => cleanup()));
});

export function afterTest(cleanup: () => unknown): void {
  cleanups.push(cleanup);
}
