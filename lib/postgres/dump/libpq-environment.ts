import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import tls from 'node:tls';
import { checksCertificate, type ConnectionSettings } from '@/lib/model/sources/connection';
import { CONNECT_TIMEOUT_MS } from '../connection/connect-host';

/** The authorities that Node.js trusts. libpq trusts none unless it is given a file. */
async function defaultAuthorities(): Promise<string> {
  const extraFile = process.env.NODE_EXTRA_CA_CERTS;
  const extra = extraFile ? await readFile(extraFile, 'utf8').catch(() => '') : '';
  // Only Node.js 22.15 and later can say whether they were told to trust the system's authorities too.
  const { getCACertificates } = tls as { getCACertificates?: () => string[] };
  return [...(getCACertificates?.() ?? tls.rootCertificates), extra].join('\n');
}

/**
 * The whole environment of a libpq program that is to connect to `settings.host` as Tailrace does. Other users can read
 * a command line, but not an environment. `emptyDir` stands in for the home folder, where libpq would otherwise find
 * passwords and certificates that belong to whoever runs Tailrace.
 */
export async function libpqEnvironment(
  settings: ConnectionSettings,
  applicationName: string,
  emptyDir: string,
): Promise<NodeJS.ProcessEnv> {
  const authorities = join(emptyDir, 'root.crt');
  const absent = join(emptyDir, 'absent');
  // libpq checks the server's certificate in every SSL mode if this file exists.
  if (checksCertificate(settings.sslMode, Boolean(settings.caCertificate)))
    await writeFile(authorities, settings.caCertificate ?? (await defaultAuthorities()));
  return {
    NODE_ENV: process.env.NODE_ENV,
    PATH: process.env.PATH,
    LD_LIBRARY_PATH: process.env.LD_LIBRARY_PATH,
    HOME: emptyDir,
    LC_ALL: 'C',
    PGHOST: settings.host,
    PGPORT: String(settings.port),
    PGDATABASE: settings.database,
    PGUSER: settings.user,
    PGPASSWORD: settings.password,
    PGOPTIONS: settings.options,
    PGAPPNAME: applicationName,
    PGCONNECT_TIMEOUT: String(CONNECT_TIMEOUT_MS / 1000),
    PGTZ: 'UTC',
    PGSSLMODE: settings.sslMode,
    PGCHANNELBINDING: settings.requiresChannelBinding ? 'require' : 'disable',
    PGGSSENCMODE: 'disable',
    PGSSLROOTCERT: authorities,
    // Before version 15, libpq takes the home folder from the user's account and ignores HOME.
    PGPASSFILE: absent,
    PGSSLCERT: absent,
    PGSSLKEY: absent,
    PGSSLCRL: absent,
  };
}
