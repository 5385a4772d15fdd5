import { chownSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { sql } from 'drizzle-orm';
import { expect, onTestFinished, test } from 'vitest';
import { parseEnvironment } from '@/lib/host/environment';
import { decryptSecret, encryptSecret, isKeyOf } from '@/lib/host/secrets';
import { backUpStore } from '@/lib/store/backup/backup';
import { sealConnection } from '@/lib/store/sources/sealed-connection';
import { openStore } from '@/lib/store/store';
import { scratchDir } from '@/lib/testing/scratch';
import { newDestinationDatabase } from '@/lib/testing/shared-servers';
import { TailraceProcess } from '@/lib/testing/tailrace-process';
import { STORE_OPTIONS } from '@/lib/testing/test-installation';
import { findStoreKey } from './find-store';

const OLD_KEY = STORE_OPTIONS.secretKey;
const NEW_KEY = 'the key that comes next';
const LOOKALIKE = `v1.${'a'.repeat(60)}`;

/** A store with a source, and with secrets in a table that the rotation has never heard of. */
async function newStore() {
  const database = await newDestinationDatabase();
  const dataDir = scratchDir();
  const store = await openStore({ ...STORE_OPTIONS, databaseUrl: database.url, dataDir });
  const { address, secret } = sealConnection(store, database.settings);
  const seal = (text) => encryptSecret(text, OLD_KEY);
  await database.query(`create table tailrace."Later" ("Alone" text, nested jsonb, listed text[], name text)`);
  await database.query(`insert into tailrace."Later" values ($1, $2, $3, $4)`, [
    seal(''),
    { smtp: { password: seal('pässword'), keys: [seal('one'), seal('two')] } },
    [seal('three')],
    LOOKALIKE,
  ]);
  await database.query(`insert into tailrace.sources (id, name, address, secret) values ('s', 'Shop', $1, $2)`, [
    address,
    secret,
  ]);
  return { database, dataDir, store, variables: { TAILRACE_DATA_DIR: dataDir, TAILRACE_DATABASE_URL: database.url } };
}

/** All that a key opens in a backup, which has every row of every table and is read by other means than a rotation's. */
async function openedBy(key, database) {
  const file = join(scratchDir(), 'backup');
  await backUpStore(database.url, file);
  const words = gunzipSync(readFileSync(file))
    .toString()
    .split(/[^\w.-]+/);
  return words
    .filter((word) => isKeyOf(word, key))
    .map((word) => decryptSecret(word, key))
    .sort();
}

async function rotate(variables) {
  const command = new TailraceProcess(['rotate-key'], variables);
  return { code: await command.exitCode, stdout: command.stdout, stderr: command.stderr };
}

/** Has the process kill itself just before its nth call that changes the data folder or flushes it. */
function killedAt(step) {
  const script = `import fs from 'node:fs';
    let calls = 0;
    for (const name of ['writeFileSync', 'fsyncSync', 'linkSync', 'renameSync']) {
      const real = fs[name];
      fs[name] = (...args) => (++calls === ${step} && process.kill(process.pid, 'SIGKILL'), real(...args));
    }`;
  return { NODE_OPTIONS: `--import data:text/javascript,${encodeURIComponent(script)}` };
}

test('a key from the environment is refused while in use, and then moves every secret, wherever it is stored', async () => {
  const { database, store, variables } = await newStore();
  onTestFinished(() => store.close());
  const secrets = await openedBy(OLD_KEY, database);
  expect(secrets).toEqual(expect.arrayContaining(['', 'pässword', 'one', 'two', 'three', 'tailrace']));
  const keys = { ...variables, TAILRACE_SECRET_KEY: OLD_KEY, TAILRACE_NEW_SECRET_KEY: ` "${NEW_KEY}" ` };
  const refusal = (text) => ({ code: 1, stdout: '', stderr: expect.stringContaining(text) });

  expect(await rotate({ ...keys, TAILRACE_NEW_SECRET_KEY: '' })).toEqual(refusal('as TAILRACE_NEW_SECRET_KEY'));
  await store.db.execute(sql`select`);
  expect(await rotate(keys)).toEqual(refusal('from 127.0.0.1. Stop every dashboard and runner'));
  expect(await openedBy(OLD_KEY, database)).toEqual(secrets);

  // The process that was in the way is now cut off, so it cannot be noticed.
  await database.query(`select pg_terminate_backend(pid, 10000) from pg_stat_activity
    where datname = current_database() and application_name = 'tailrace'`);
  const done = await rotate(keys);
  expect(done).toMatchObject({ code: 0, stdout: expect.stringContaining('Moved 6 secrets'), stderr: '' });
  expect(done.stdout).not.toContain(NEW_KEY);
  expect([await openedBy(OLD_KEY, database), await openedBy(NEW_KEY, database)]).toEqual([[], secrets]);
  expect(await database.value('select name from tailrace."Later"')).toBe(LOOKALIKE);
  await expect(store.transaction(() => Promise.resolve())).rejects.toThrow('Wrong encryption key');
  expect(await store.isAnswering()).toBe(false);

  expect(await rotate(keys)).toMatchObject({ code: 0, stdout: expect.stringContaining('has the new key already') });
  // Bytes would hide a secret from the rotation, and from `openedBy` too.
  const binary = `select from information_schema.columns where table_schema = 'tailrace' and udt_name like '%bytea'`;
  expect(await database.query(binary)).toEqual([]);
});

test('a key in the data folder survives a kill at each step, and every key that was ever in use is kept', async () => {
  const { database, dataDir, store, variables } = await newStore();
  await store.close();
  writeFileSync(join(dataDir, 'secret-key'), `${OLD_KEY}\n`);
  // Run as root, the test stands for `sudo tailrace rotate-key` on a folder that is the service's.
  const owner = process.getuid() || 1;
  chownSync(join(dataDir, 'secret-key'), owner, -1);
  const secrets = await openedBy(OLD_KEY, database);
  const keys = [OLD_KEY];
  const outcomes = [];

  for (let step = 1; outcomes.at(-1) !== 'finished'; step++) {
    const { code, stderr } = await rotate({ ...variables, ...killedAt(step) });
    expect(stderr).toBe('');
    const key = await findStoreKey(parseEnvironment(variables), database.url);
    expect(await openedBy(key, database)).toEqual(secrets);
    outcomes.push(code === 0 ? 'finished' : key === keys.at(-1) ? 'old key' : 'new key');
    if (key !== keys.at(-1)) keys.push(key);
  }

  expect([...new Set(outcomes)]).toEqual(['old key', 'new key', 'finished']);
  const entries = `select from tailrace.audit_entries where action = 'installation.rotate_key'`;
  expect(await database.query(entries)).toHaveLength(keys.length - 1);
  const files = readdirSync(dataDir).map((name) => join(dataDir, name));
  expect(files.map((file) => readFileSync(file, 'utf8').trim()).sort()).toEqual(keys.sort());
  expect(statSync(join(dataDir, 'secret-key'))).toMatchObject({ mode: 0o100600, uid: owner });
});
