// Writes the completions of bash, zsh and fish, each where that shell looks under a prefix.

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Command, type Entry, type Flag, readCommands } from "./help.ts";

/** All three shells read this alike, while the text has no backslash. */
function quoted(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** Longest first, as a shell takes the first that the line starts with. */
function deepestFirst(commands: Command[]): Command[] {
  return commands.toSorted((a, b) => b.path.length - a.path.length);
}

/** A `case` pattern for the words after the program's name. */
function startingWith({ path }: Command): string {
  return path ? `"${path} "*` : "*";
}

function bash(commands: Command[]): string {
  const offer = (words: string[]) => `mapfile -t COMPREPLY < <(compgen -W "${words.join(" ")}" -- "$2")`;
  const argumentOf = ({ choices, takesPath }: Flag) =>
    takesPath ? "compopt -o default" : choices.length > 0 ? offer(choices) : "";
  const cases = deepestFirst(commands).flatMap((command) => [
    `    ${startingWith(command)}) case $3 in`,
    ...command.flags.filter(({ value }) => value).map((flag) => `      ${flag.name}) ${argumentOf(flag)} ;;`),
    `      *) ${offer([...command.verbs, ...command.flags].map(({ name }) => name))} ;;`,
    "    esac ;;",
  ]);
  return `_chainkeep() {
  case "\${COMP_WORDS[*]:1:COMP_CWORD-1} " in
${cases.join("\n")}
  esac
}
complete -F _chainkeep chainkeep
`;
}

function zsh(commands: Command[]): string {
  const flagSpec = ({ name, meaning, value, choices, takesPath }: Flag) => {
    const action = takesPath ? "_files" : choices.length > 0 ? `(${choices.join(" ")})` : " ";
    const argument = value && `:${value.replaceAll(":", "\\:")}:${action}`;
    return quoted(`*${name}[${meaning.replaceAll(/[[\]:]/g, "\\$&")}]${argument}`);
  };
  const verbSpec = ({ name, meaning }: Entry) => quoted(`${name}:${meaning}`);
  const cases = deepestFirst(commands).map((command) => {
    const { path, verbs, flags } = command;
    const depth = path.match(/\S+/g)?.length ?? 0;
    const offer =
      verbs.length > 0
        ? `local verbs=(${verbs.map(verbSpec).join(" ")}); _describe verb verbs`
        : `shift ${depth} words; ((CURRENT -= ${depth})); _arguments ${flags.map(flagSpec).join(" ")}`;
    return `  ${startingWith(command)}) ${offer} ;;`;
  });
  return `#compdef chainkeep
case "\${words[2,CURRENT-1]} " in
${cases.join("\n")}
esac
`;
}

function fish(commands: Command[]): string {
  const lines = commands.flatMap(({ path, verbs, flags }) => {
    // A verb's flags may follow other flags, but a group's verbs come straight after it.
    const pattern = verbs.length > 0 ? path : `${path}*`;
    const complete = `complete -c chainkeep -n '__chainkeep_after "${pattern}"'`;
    const argumentOf = ({ value, choices, takesPath }: Flag) =>
      takesPath ? " -rF" : value && ` -xa ${quoted(choices.join(" "))}`;
    return [
      ...verbs.map(({ name, meaning }) => `${complete} -a ${name} -d ${quoted(meaning)}`),
      ...flags.map((flag) => `${complete} -l ${flag.name.slice(2)}${argumentOf(flag)} -d ${quoted(flag.meaning)}`),
    ];
  });
  return `function __chainkeep_after
    set -l words (commandline -opc)[2..]
    string match -q -- $argv[1] "$words"
end
complete -c chainkeep -f
${lines.join("\n")}
`;
}

const WRITERS = {
  "share/bash-completion/completions/chainkeep": bash,
  "share/zsh/site-functions/_chainkeep": zsh,
  "share/fish/vendor_completions.d/chainkeep.fish": fish,
};

export function installCompletions(program: string, prefix: string): void {
  const commands = readCommands(program);
  for (const [file, write] of Object.entries(WRITERS)) {
    mkdirSync(dirname(join(prefix, file)), { recursive: true });
    writeFileSync(join(prefix, file), write(commands));
  }
}
