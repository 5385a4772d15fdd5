import { execFileSync } from 'node:child_process';
import { chmodSync, chownSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { postgresOwner } from '@/lib/host/postgres/owner';
import { startPostgresServer, type TestServer } from './postgres-server';
import { scratchDir } from './scratch';

/** The role `plain` may connect only without TLS, and all others but the superuser only with it. */
const ACCESS = `
host all postgres 127.0.0.1/32 scram-sha-256
hostssl all plain 127.0.0.1/32 reject
hostnossl all plain 127.0.0.1/32 scram-sha-256
hostssl all trusted 127.0.0.1/32 trust
hostssl all cleartext 127.0.0.1/32 password
hostssl all all 127.0.0.1/32 scram-sha-256
`;

function issue(dir: string, name: string, more: string[] = []): string {
  const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-nodes', '-keyout', `${name}.key`];
  execFileSync('openssl', ['req', '-x509', ...key, '-out', `${name}.crt`, '-subj', `/CN=${name}`, ...more], {
    cwd: dir,
    stdio: 'pipe',
  });
  return readFileSync(join(dir, `${name}.crt`), 'utf8');
}

/** Makes `server.crt` and `server.key`, which are for `localhost` alone and signed by `authority.crt`, in a new folder. */
export function issueCertificates(): { dir: string; ca: string } {
  const dir = scratchDir();
  const ca = issue(dir, 'authority');
  issue(dir, 'server', ['-CA', 'authority.crt', '-CAkey', 'authority.key', '-addext', 'subjectAltName=DNS:localhost']);
  return { dir, ca };
}

/** A server whose certificate is for `localhost` alone and signed by `ca`. `otherCa` has signed nothing. */
export async function startTlsServer(): Promise<TestServer & { ca: string; otherCa: string }> {
  const { dir, ca } = issueCertificates();
  const otherCa = issue(dir, 'stranger');
  const files = { ssl_cert_file: 'server.crt', ssl_key_file: 'server.key', hba_file: 'hba.conf' };
  const paths = Object.entries(files).map(([setting, name]) => [setting, join(dir, name)] as const);
  writeFileSync(join(dir, 'hba.conf'), ACCESS);
  const owner = postgresOwner();
  for (const [, path] of paths) {
    chmodSync(path, 0o600);
    if (owner) chownSync(path, owner.uid, owner.gid);
  }
  return { ...(await startPostgresServer({ settings: { ssl: 'on', ...Object.fromEntries(paths) } })), ca, otherCa };
}
