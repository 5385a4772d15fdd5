// Runs before each file of Postgres tests. A process serves one file after another, because starting it and loading the
// libraries takes longer than many a file's tests. So this gives the file Tailrace's own modules as a new process would.
import { vi } from 'vitest';

vi.unstubAllEnvs();
vi.unstubAllGlobals();
vi.resetModules();

// What has to be shared between Next.js's copies of a module is kept on `globalThis`.
for (const key of Object.getOwnPropertySymbols(globalThis)) {
  if (Symbol.keyFor(key)?.startsWith('tailrace.')) Reflect.deleteProperty(globalThis, key);
}
