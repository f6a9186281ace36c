// The tarball of `./dev package`, unpacked elsewhere: it needs nothing of the checkout, and trusts what the system does.

import assert from "node:assert/strict";
import { cpSync, existsSync, globSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { startPostgres } from "../../tools/databases/postgres.ts";
import { SHORT_HEAD_SLOT } from "../../tools/devnet/devnet.ts";
import { CHAINKEEP, type RunResult } from "./support/chainkeep.ts";
import { assertFailed, fetchArguments } from "./support/commands.ts";
import { runProgram } from "./support/program.ts";
import { scratchDirectory } from "./support/scratch.ts";
import { keep } from "./support/store-servers.ts";
import { newStoreIn } from "./support/stores.ts";
import { startTestbed } from "./support/testbed.ts";
import { behindTls, newAuthority } from "./support/tls.ts";

const CHECKOUT = realpathSync(resolve(import.meta.dirname, "../.."));
const VERIFIED = "?sslmode=verify-full&sslrootcert=system&sslnegotiation=direct";

const BUNDLES = {
  "Debian and Alpine": "ssl/certs/ca-certificates.crt",
  "Red Hat": "pki/ca-trust/extracted/pem/tls-ca-bundle.pem",
  SUSE: "ssl/ca-bundle.pem",
};

async function outputOf(running: Promise<RunResult>): Promise<string> {
  const { code, stdout, stderr } = await running;
  assert.equal(code, 0, stderr);
  return stdout.trim();
}

async function needs(program: string, ...trial: string[]) {
  return { skip: (await runProgram(program, [...trial, "true"])).code !== 0 && `${program} does not work here` };
}

async function unpackElsewhere(): Promise<string> {
  const packing = [join(CHECKOUT, "tools/package/main.ts"), "package", scratchDirectory()];
  const tarball = await outputOf(runProgram("node", packing, { CHAINKEEP }));
  const prefix = join(scratchDirectory(), "another place");
  await outputOf(runProgram("tar", ["-xzf", tarball, "--strip-components=1", `--one-top-level=${prefix}`]));
  return prefix;
}

const [prefix, { devnet, assertHolds, finalizedRange }, postgres, authority, withStrace, withNamespace] =
  await Promise.all([
    unpackElsewhere(),
    startTestbed({ headSlot: SHORT_HEAD_SLOT }),
    keep(startPostgres()),
    newAuthority(),
    needs("strace"),
    needs("unshare", "-rm"),
  ]);
const program = join(prefix, "bin/chainkeep");
const ours = await authority.issue("IP:127.0.0.1");
const trusting = { SSL_CERT_FILE: authority.file };

/** Syncs over HTTPS into a new folder, or with verified TLS into PostgreSQL. `wrapper` is a command that runs it. */
async function syncByTls({ identity = ours, env = {}, wrapper = ["env"], intoPostgres = false }) {
  const store = intoPostgres ? newStoreIn(postgres) : scratchDirectory();
  const reached = intoPostgres ? (await behindTls(store, identity)).replace("#", `${VERIFIED}#`) : store;
  const node = { url: await behindTls(devnet.url, intoPostgres ? ours : identity) };
  const [first = "", ...rest] = [...wrapper, program, "sync", ...fetchArguments(node, { store: reached })];
  // LeakSanitizer cannot run under strace.
  return { store, ...(await runProgram(first, rest, { ASAN_OPTIONS: "detect_leaks=0", ...env })) };
}

async function assertSynced({ code, stderr, store }: RunResult & { store: string }): Promise<void> {
  assert.equal(code, 0, stderr);
  await assertHolds(store, finalizedRange);
}

test("its libraries are in a folder of their own, and only glibc is the system's", async () => {
  assert.deepEqual(globSync(["bin/*", "lib/*"], { cwd: prefix }).sort(), ["bin/chainkeep", "lib/chainkeep"]);
  const loaded = (await outputOf(runProgram("ldd", [program]))).split("\n");
  for (const line of loaded.filter((line) => !line.includes(prefix))) {
    assert.match(line, /linux-vdso|ld-linux|lib(c|m|dl|rt|pthread|resolv)\.so\.\d => \//);
  }
});

test("no file names the toolchain, so none can look there for settings or plug-ins", async () => {
  const { code, stdout } = await runProgram("grep", ["-rlF", join(CHECKOUT, ".tools"), prefix]);
  assert.deepEqual({ code, stdout }, { code: 1, stdout: "" });
});

test("it has our licence, and those of libraries that are bundled or compiled in", () => {
  const folder = join(prefix, "share/licenses/chainkeep");
  assert.ok(existsSync(join(folder, "LICENSE")));
  for (const name of ["libarrow", "libiconv", "libstdcxx", "openssl", "cli11", "cpp-httplib", "libboost-headers"]) {
    assert.notDeepEqual(readdirSync(join(folder, name)), []);
    assert.match(readFileSync(join(folder, "THIRD-PARTY"), "utf8"), new RegExp(`^${name} \\d.*: \\w`, "m"));
  }
});

test("bash completes verbs, each verb's own flags, and their values", async () => {
  const script = `source "$0"; COMP_WORDS=(chainkeep "$@"); COMP_CWORD=$#
    _chainkeep chainkeep "\${COMP_WORDS[-1]}" "\${COMP_WORDS[-2]}"; echo "\${COMPREPLY[*]}"`;
  const completions = join(prefix, "share/bash-completion/completions/chainkeep");
  const complete = (line: string) => outputOf(runProgram("bash", ["-c", script, completions, ...line.split(" ")]));
  assert.equal(await complete("sy"), "sync");
  assert.equal(await complete("load "), "backfill realtime --help");
  assert.equal(await complete("maintain fix --force --dr"), "--dry-run");
  assert.equal(await complete("status --dr"), "");
  assert.equal(await complete("sync --follow --wire "), "json ssz rlp");
});

for (const intoPostgres of [false, true]) {
  const where = intoPostgres ? "PostgreSQL" : "Parquet";
  test(`it syncs into ${where}, and looks for no file of the checkout`, withStrace, async () => {
    const trace = join(scratchDirectory(), "trace");
    const wrapper = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=%file", `--output=${trace}`];
    await assertSynced(await syncByTls({ env: trusting, wrapper, intoPostgres }));
    const calls = readFileSync(trace, "utf8").split("\n");
    assert.ok(calls.some((call) => call.includes(authority.file)));
    const inCheckout = calls.filter((call) => call.includes(`"${CHECKOUT}/`));
    assert.deepEqual(inCheckout, []);
  });
}

for (const [system, bundle] of Object.entries(BUNDLES)) {
  test(`with the checkout gone, both clients trust the store of ${system}`, withNamespace, async () => {
    const etc = scratchDirectory();
    cpSync(authority.file, join(etc, bundle));
    // Only this process sees these mounts.
    const script = 'mount --bind "$0" /etc && mount --bind "$1" "$2" && shift 2 && exec "$@"';
    const wrapper = ["unshare", "-rm", "sh", "-c", script, etc, scratchDirectory(), CHECKOUT];
    await assertSynced(await syncByTls({ wrapper, intoPostgres: true }));
  });
}

test("both clients trust SSL_CERT_DIR", async () => {
  await assertSynced(await syncByTls({ env: { SSL_CERT_DIR: authority.folder }, intoPostgres: true }));
});

test("a certificate of an unknown authority is refused", async () => {
  assertFailed(await syncByTls({}), /certificate is refused: .*unable to get local issuer/);
  const identity = await (await newAuthority()).issue("IP:127.0.0.1");
  assertFailed(await syncByTls({ identity, env: trusting, intoPostgres: true }), /certificate verify failed/);
});

test("a certificate for another host is refused", async () => {
  const another = { identity: await authority.issue("DNS:another.invalid"), env: trusting };
  assertFailed(await syncByTls(another), /certificate is refused: .*no alternative certificate subject name matches/);
  assertFailed(await syncByTls({ ...another, intoPostgres: true }), /certificate for .* does not match host name/);
});

test("an SSL_CERT_FILE that is missing is named", async () => {
  assertFailed(await syncByTls({ env: { SSL_CERT_FILE: "missing.pem" } }), /SSL_CERT_FILE .*missing\.pem/);
});
