// What the benchmarks' command lines have in common.

export function count(flag: string, text: string, least = 1): number {
  if (!/^\d+$/.test(text) || Number(text) < least) throw new Error(`--${flag} takes a number from ${least}`);
  return Number(text);
}

export function choices<Name extends string>(flag: string, text: string, known: readonly Name[]): Name[] {
  const names = text.split(",");
  const unknown = names.find((name) => !known.includes(name as Name));
  if (unknown !== undefined) throw new Error(`--${flag} does not know "${unknown}"`);
  return known.filter((name) => names.includes(name));
}

/** Bad usage ends the process with exit code 2. */
export function parsedOrExit<Options>(usage: string, parse: () => Options): Options {
  try {
    return parse();
  } catch (error) {
    console.error(`bench: ${(error as Error).message}\n\n${usage}`);
    process.exit(2);
  }
}
