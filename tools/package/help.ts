// Reads the verbs and flags from the program's `--help`, so that there is no second list of them.

import { execFileSync } from "node:child_process";

export interface Entry {
  name: string;
  meaning: string;
}

export interface Flag extends Entry {
  /** What it takes, such as `URL`. Empty if nothing. */
  value: string;
  /** The words that it takes, if it takes no others. */
  choices: string[];
  takesPath: boolean;
}

export interface Command {
  /** The verbs that lead to it, such as `load backfill`. Empty for the program itself. */
  path: string;
  verbs: Entry[];
  flags: Flag[];
}

/** Where a meaning starts, on its entry's line or on those below. */
const MEANING_COLUMN = 30;

/** The entries under a heading, each on one line. */
function entriesOf(help: string, heading: string): string[] {
  const section = help.split(`\n${heading}:\n`)[1]?.split("\n\n")[0] ?? "";
  return section.replaceAll(new RegExp(`\\n {${MEANING_COLUMN},}`, "g"), "  ").match(/\S.*/g) ?? [];
}

/** Two spaces part a name, and what it takes, from its meaning. */
function parse(entry: string): Entry & { value: string } {
  const [usage = "", ...meaning] = entry.replace(/^-\w, +/, "").split(/ {2,}/);
  const [name = "", value = ""] = usage.split(" ");
  return { name, value, meaning: meaning.join(" ").trim() };
}

function asFlag(entry: string): Flag {
  const flag = parse(entry);
  const choices = /^[a-z_|]+$/.test(flag.value) ? flag.value.split("|") : [];
  return { ...flag, choices, takesPath: /DIR|FILE/.test(flag.value) };
}

export function readCommands(program: string, path: string[] = []): Command[] {
  // Away from any `.env`.
  const help = execFileSync(program, [...path, "--help"], { encoding: "utf8", cwd: "/" });
  const verbs = entriesOf(help, "SUBCOMMANDS").map(parse);
  const topics = help.match(/^[A-Z ]+(?=:\n +-)/gm) ?? [];
  const flags = topics.flatMap((topic) => entriesOf(help, topic)).map(asFlag);
  return [
    { path: path.join(" "), verbs, flags },
    ...verbs.flatMap(({ name }) => readCommands(program, [...path, name])),
  ];
}
