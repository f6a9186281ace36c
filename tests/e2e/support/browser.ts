// Headless Chromium from PATH, and tabs that fail their test if the page misbehaves.

import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { after, type TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";
import { eventually } from "./follow-waiting.ts";

const WAIT_MS = 60_000;
/** Each look at a page costs two processes some work. */
const PAUSE_MS = 50;
/** Past the page's next refresh. */
const REFRESH_MS = 5000;

const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .map((directory) => join(directory, "chromium"))
  .find(existsSync);

/** The options of a test that opens a tab. */
export const IN_BROWSER = { skip: !executablePath && "there is no chromium on PATH" };

let browser: Promise<Browser> | undefined;
after(async () => (await browser)?.close());

export async function newPage(options: BrowserContextOptions = {}): Promise<Page> {
  browser ??= chromium.launch({ executablePath, args: ["--disable-background-networking", "--disable-gpu"] });
  return (await browser).newPage(options);
}

/** At its end, the test fails if the page asked for anything outside `url`, threw, broke its policy or ran an alert. */
export async function openTab(test: TestContext, url: string, options: BrowserContextOptions = {}): Promise<Page> {
  const page = await newPage(options);
  page.setDefaultTimeout(WAIT_MS);
  const requested: string[] = [];
  const faults: string[] = [];
  page.on("request", (request) => requested.push(request.url()));
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()));
  page.on("dialog", (dialog) => {
    faults.push(`a dialog said ${dialog.message()}`);
    return dialog.dismiss();
  });
  test.after(async () => {
    await page.close();
    const base = new URL(".", url).href;
    assert.ok(requested.includes(`${base}v1/status`));
    assert.deepEqual([...faults, ...requested.filter((one) => !one.startsWith(base))], []);
  });
  await page.clock.install();
  await page.goto(url);
  return page;
}

/** What a reader sees, with each run of white space as one space. */
export async function textsOf(elements: Locator): Promise<string[]> {
  return (await elements.allInnerTexts()).map((text) => text.replace(/\s+/g, " ").trim());
}

export function assertShows(element: Locator, ...parts: string[]): Promise<void> {
  return eventually(async () => {
    const text = (await textsOf(element)).join(" ");
    if (!parts.every((part) => text.includes(part))) await sleep(PAUSE_MS);
    for (const part of parts) assert.ok(text.includes(part), `'${part}' is not in '${text}'`);
  });
}

/** A refresh may replace the element just as it is measured. */
export function boxOf(element: Locator) {
  return eventually(async () => (await element.boundingBox()) ?? assert.fail(`${element} is not visible`));
}

/** Moves the page's clock on to its next refresh. */
export function refresh(page: Page): Promise<void> {
  return page.clock.fastForward(REFRESH_MS);
}

/** Types into the page's search box, and waits for a result that has all of `expected`. */
export async function search(page: Page, query: string, ...expected: string[]): Promise<void> {
  await page.getByRole("searchbox").fill(query);
  await page.keyboard.press("Enter");
  await assertShows(page.locator("#results"), ...expected);
}

/** Opens one of a result's folds, and gives it. */
export async function unfold(page: Page, title: string): Promise<Locator> {
  const summary = page.locator("summary", { hasText: new RegExp(`^${title} `) });
  const fold = page.locator("#results details", { has: summary });
  await fold.locator("summary").click();
  return fold;
}
