import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

/** This code runs from its bundle in dist/. */
export const PACKAGE_ROOT = fileURLToPath(new URL('..', import.meta.url));
export const MIGRATIONS_FOLDER = join(PACKAGE_ROOT, 'drizzle');
export const RUNNER_PROGRAM = join(PACKAGE_ROOT, 'dist/runner.js');
export const PIPELINE_PROGRAM = join(PACKAGE_ROOT, 'dist/pipeline.js');
