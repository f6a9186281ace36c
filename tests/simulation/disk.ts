// A model of a disk, fed by the journal of disk_faults.cpp, which knows what a power loss may leave of a folder.
//
// It promises no more than POSIX: a file's fsync covers its data, a folder's fsync covers its entries, and a rename or
// an exchange is atomic. Any other change may or may not be on the disk, whatever became of those before and after it.

import assert from "node:assert/strict";
import { linkSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import type { Dice } from "./dice.ts";

interface Write {
  offset: number;
  bytes: Buffer;
}

class File {
  synced: Write[] = [];
  unsynced: Write[] = [];
}

class Folder {
  /** As processes see them. */
  entries = new Map<string, Inode>();
  synced = new Map<string, Inode>();
  unsynced: Change[] = [];
}

type Inode = File | Folder;

/** Without an inode, the name is removed. */
type Entry = { folder: Folder; name: string; inode: Inode | undefined };

/** One call's entries, which reach the disk together. An fsync of any of their folders takes them all there. */
type Change = { entries: Entry[]; synced: boolean };

function put(entries: Map<string, Inode>, { name, inode }: Entry): void {
  inode ? entries.set(name, inode) : entries.delete(name);
}

/** A folder's entries on the disk, if those of its unsynced changes got there that `survives` picks. */
function entriesOnDisk(folder: Folder, survives: (change: Change) => boolean): Map<string, Inode> {
  const entries = new Map(folder.synced);
  for (const change of folder.unsynced.filter((change) => change.synced || survives(change))) {
    for (const entry of change.entries) if (entry.folder === folder) put(entries, entry);
  }
  return entries;
}

function contentOf(writes: readonly Write[]): Buffer {
  const content = Buffer.alloc(Math.max(0, ...writes.map(({ offset, bytes }) => offset + bytes.length)));
  for (const { offset, bytes } of writes) bytes.copy(content, offset);
  return content;
}

/** The path, from `inode` down, of something that a power loss could change. */
function unsyncedIn(inode: Inode): string | undefined {
  if (inode instanceof File) return inode.unsynced.length > 0 ? "" : undefined;
  if (inode.unsynced.some(({ synced }) => !synced)) return "/";
  for (const [name, child] of inode.entries) {
    const below = unsyncedIn(child);
    if (below !== undefined) return `/${name}${below}`;
  }
  return undefined;
}

export function* entriesIn(journal: Buffer): Generator<{ fields: string[]; bytes: Buffer }> {
  for (let at = 0; at < journal.length; ) {
    const end = journal.indexOf("\n", at);
    const fields = journal.toString("utf8", at, end).split("\t");
    at = end + 1 + (fields[0] === "write" ? Number(fields[3]) : 0);
    yield { fields, bytes: journal.subarray(end + 1, at) };
  }
}

export class Disk {
  readonly #root: string;
  #top = new Folder();
  #inodes = new Map<string, Inode>();

  /** `root` is an empty folder. */
  constructor(root: string) {
    this.#root = root;
    this.#inodes.set(String(statSync(root).ino), this.#top);
  }

  /** Takes in one run's changes. `after` sees each entry's fields, once it is applied. */
  replay(journal: Buffer, after: (fields: string[]) => void): void {
    for (const { fields, bytes } of entriesIn(journal)) {
      this.#apply(fields, bytes);
      after(fields);
    }
    this.#assertMatches(this.#top, this.#root);
  }

  /**
   * Something that is not synced, in any folder that a power loss could leave at `path`. Where there is none, every
   * loss leaves a state that processes have seen there.
   */
  riskTo(path: string): string | undefined {
    const [parent, name] = [this.#find(dirname(path)), basename(path)];
    if (!(parent instanceof Folder)) return undefined;
    const later = parent.unsynced.flatMap(({ entries }) => entries);
    const named = later.filter((entry) => entry.folder === parent && entry.name === name).map(({ inode }) => inode);
    return [parent.synced.get(name), ...named].map((inode) => inode && unsyncedIn(inode)).find(Boolean);
  }

  /** Whether a power loss would leave at `path` what is there now. */
  isDurable(path: string): boolean {
    if (path === this.#root) return true;
    const parent = this.#find(dirname(path));
    if (!(parent instanceof Folder)) return false;
    const name = basename(path);
    return entriesOnDisk(parent, () => false).get(name) === parent.entries.get(name) && this.isDurable(dirname(path));
  }

  /** Rebuilds the real folder as the disk might have it. */
  losePower(dice: Dice): void {
    const percent = dice.pick("survivors", [0, 30, 50, 70, 95]);
    const fates = new Map<Change | Write, boolean>();
    const survives = (change: Change | Write): boolean => {
      if (!fates.has(change)) fates.set(change, dice.chance(`change ${fates.size}`, percent));
      return fates.get(change) === true;
    };
    const torn = ({ offset, bytes }: Write): Write => ({
      offset,
      bytes: dice.chance(`tear ${fates.size}`, 50) ? bytes.subarray(0, bytes.length / 2) : bytes,
    });

    const rebuilt = new Map<Inode, { path: string; inode: Inode }>();
    const rebuild = (old: Inode, path: string): Inode => {
      const first = rebuilt.get(old);
      if (first) {
        linkSync(first.path, path);
        return first.inode;
      }
      const inode = old instanceof File ? new File() : new Folder();
      if (old instanceof File && inode instanceof File) {
        const bytes = contentOf([...old.synced, ...old.unsynced.filter(survives).map(torn)]);
        writeFileSync(path, bytes);
        inode.synced = [{ offset: 0, bytes }];
        rebuilt.set(old, { path, inode });
      } else if (old instanceof Folder && inode instanceof Folder) {
        mkdirSync(path);
        for (const [name, child] of entriesOnDisk(old, survives)) {
          inode.entries.set(name, rebuild(child, join(path, name)));
        }
        inode.synced = new Map(inode.entries);
      }
      this.#inodes.set(String(statSync(path).ino), inode);
      return inode;
    };
    rmSync(this.#root, { recursive: true });
    this.#inodes.clear();
    this.#top = rebuild(this.#top, this.#root) as Folder;
  }

  #apply([kind, first = "", second = ""]: string[], bytes: Buffer): void {
    const known = this.#inodes.get(first);
    const created = <Made extends Inode>(inode: Made): Made => {
      this.#inodes.set(first, inode);
      return inode;
    };
    if (kind === "unnamed") created(new File());
    if (kind === "create" && !this.#find(second)) this.#change([second, created(new File())]);
    if (kind === "mkdir") this.#change([second, created(new Folder())]);
    if (kind === "link") this.#change([second, known]);
    if (kind === "unlink") this.#change([first, undefined]);
    if (kind === "rename") this.#change([first, undefined], [second, this.#find(first)]);
    if (kind === "exchange") this.#change([first, this.#find(second)], [second, this.#find(first)]);
    if (kind === "write" && known instanceof File) known.unsynced.push({ offset: Number(second), bytes });
    if (kind === "fsync" && known instanceof File) known.synced.push(...known.unsynced.splice(0));
    if (kind === "fsync" && known instanceof Folder) {
      for (const change of known.unsynced.splice(0)) change.synced = true;
      known.synced = new Map(known.entries);
    }
  }

  #change(...names: [path: string, inode: Inode | undefined][]): void {
    const entries = names.map(([path, inode]) => {
      const folder = this.#find(dirname(path));
      assert.ok(folder instanceof Folder, `the journal changes ${path}, which is in no folder`);
      return { folder, name: basename(path), inode };
    });
    const change = { entries, synced: false };
    for (const entry of entries) put(entry.folder.entries, entry);
    for (const folder of new Set(entries.map(({ folder }) => folder))) folder.unsynced.push(change);
  }

  #find(path: string): Inode | undefined {
    const names = relative(this.#root, path).split("/").filter(Boolean);
    return names.reduce<Inode | undefined>((at, name) => (at as Folder | undefined)?.entries.get(name), this.#top);
  }

  /** A change by a call that the library does not know would else escape the model. */
  #assertMatches(inode: Inode, path: string): void {
    if (inode instanceof Folder) {
      assert.deepEqual(readdirSync(path).sort(), [...inode.entries.keys()].sort(), `the journal is wrong on ${path}`);
      for (const [name, child] of inode.entries) this.#assertMatches(child, `${path}/${name}`);
    } else {
      const size = Math.max(
        0,
        ...[...inode.synced, ...inode.unsynced].map(({ offset, bytes }) => offset + bytes.length),
      );
      assert.equal(statSync(path).size, size, `the journal is wrong on ${path}`);
    }
  }
}
