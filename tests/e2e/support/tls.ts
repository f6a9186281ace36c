// A certificate authority of the test's own, and TLS in front of any loopback server.

import { once } from "node:events";
import { mkdirSync, readFileSync } from "node:fs";
import { type AddressInfo, connect } from "node:net";
import { join } from "node:path";
import { pipeline } from "node:stream";
import { createServer } from "node:tls";
import { afterTest } from "./cleanup.ts";
import { runClient } from "./engine.ts";
import { scratchDirectory } from "./scratch.ts";

export interface Identity {
  key: Buffer;
  cert: Buffer;
}

function newCertificate(key: string, cert: string, ...flags: string[]): Promise<string> {
  const kind = ["-x509", "-days", "2", "-noenc", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"];
  return runClient("openssl", ["req", ...kind, "-keyout", key, "-out", cert, ...flags]);
}

export async function newAuthority() {
  const home = scratchDirectory();
  const folder = join(home, "certificates");
  const [key, file] = [join(home, "key"), join(folder, "authority.pem")];
  mkdirSync(folder);
  await newCertificate(key, file, "-subj", "/CN=Test authority");
  await runClient("openssl", ["rehash", folder]);
  return {
    /** As `SSL_CERT_FILE` and `SSL_CERT_DIR` take it. */
    file,
    folder,
    /** `name` is such as `IP:127.0.0.1`. */
    async issue(name: string): Promise<Identity> {
      const place = scratchDirectory();
      const extensions = ["-addext", `subjectAltName=${name}`, "-addext", "basicConstraints=CA:FALSE"];
      const signer = ["-CA", file, "-CAkey", key];
      await newCertificate(join(place, "key"), join(place, "cert"), "-subj", "/CN=Server", ...extensions, ...signer);
      return { key: readFileSync(join(place, "key")), cert: readFileSync(join(place, "cert")) };
    },
  };
}

/** Gives `url` with the port of a front that lasts as long as the test. libpq needs `sslnegotiation=direct` for it. */
export async function behindTls(url: string, identity: Identity): Promise<string> {
  const { hostname, port } = new URL(url);
  const front = createServer({ ...identity, ALPNProtocols: ["http/1.1", "postgresql"] }, (client) => {
    pipeline(client, connect(Number(port), hostname), client, () => {});
  });
  await once(front.listen(0, hostname), "listening");
  afterTest(() => front.close());
  return url.replace(`:${port}`, `:${(front.address() as AddressInfo).port}`).replace(/^(http|clickhouse):/, "$1s:");
}
