import { mkdirSync, mkdtempSync, renameSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { assertBuildNotInUse, markBuildInUse } from './build-locks.js';
import { fingerprint } from './fingerprint.js';
import { packagesAreCurrent } from './install.js';

let dir;
beforeEach(() => void (dir = mkdtempSync(join(tmpdir(), 'tailrace-'))));
afterEach(() => rmSync(dir, { recursive: true }));

function write(path, content) {
  mkdirSync(dirname(join(dir, path)), { recursive: true });
  writeFileSync(join(dir, path), JSON.stringify(content));
}

test('a build goes stale by the names and contents of its sources, and not by times or tests', () => {
  const current = () => fingerprint(dir, ['lib', 'absent.ts'], /\.test\.ts$/);
  write('lib/deep/a.ts', 1);
  const built = current();
  utimesSync(join(dir, 'lib/deep/a.ts'), 0, 0);
  write('lib/deep/a.test.ts', 1);
  expect(current()).toBe(built);
  write('lib/deep/a.ts', 2);
  expect(current()).not.toBe(built);
  write('lib/deep/a.ts', 1);
  renameSync(join(dir, 'lib/deep/a.ts'), join(dir, 'lib/deep/b.ts'));
  expect(current()).not.toBe(built);
});

test('packages are current only after a whole install of the locked versions', () => {
  const installed = { 'node_modules/a': { version: '1.0.0' } };
  const locked = { '': {}, ...installed, 'node_modules/other-platform': { version: '1.0.0', optional: true } };
  write('package-lock.json', { packages: locked });
  write('node_modules/a/package.json', {});
  expect(packagesAreCurrent(dir)).toBe(false);
  write('node_modules/.package-lock.json', { packages: installed });
  expect(packagesAreCurrent(dir)).toBe(true);
  write('package-lock.json', { packages: { ...locked, 'node_modules/a': { version: '1.0.1' } } });
  expect(packagesAreCurrent(dir)).toBe(false);
  write('package-lock.json', { packages: { ...locked, 'node_modules/left-out': { version: '1.0.0', dev: true } } });
  expect(packagesAreCurrent(dir)).toBe(false);
});

test('a build is not replaced while it is in use', async () => {
  await assertBuildNotInUse(dir, 'programs');
  await markBuildInUse(dir, 'programs');
  await expect(assertBuildNotInUse(dir, 'programs')).rejects.toThrow('already running from this folder');
});
