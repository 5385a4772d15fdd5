import { existsSync, readdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** Where Debian, Red Hat, Homebrew and Postgres.app put each version, off the PATH. */
const VERSIONED_FOLDERS = [
  { parent: '/usr/lib/postgresql', name: /^\d+$/ },
  { parent: '/usr', name: /^pgsql-\d+$/ },
  { parent: '/opt/homebrew/opt', name: /^postgresql@\d+$/ },
  { parent: '/usr/local/opt', name: /^postgresql@\d+$/ },
  { parent: '/Applications/Postgres.app/Contents/Versions', name: /^\d+$/ },
];

export function binFolders(parent: string, name: RegExp): string[] {
  if (!existsSync(parent)) return [];
  return readdirSync(parent)
    .filter((entry) => name.test(entry))
    .map((entry) => join(parent, entry, 'bin'));
}

/** Folders that may hold a Postgres server. */
export function installedFolders(): string[] {
  const versioned = VERSIONED_FOLDERS.flatMap(({ parent, name }) => binFolders(parent, name));
  return [...versioned, ...(process.env.PATH ?? '').split(delimiter).filter(Boolean)];
}
