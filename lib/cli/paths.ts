import { join } from 'node:path';

/** This code runs from its bundle in dist/. */
export const PACKAGE_ROOT = join(import.meta.dirname, '..');
export const MIGRATIONS_FOLDER = join(PACKAGE_ROOT, 'drizzle');
export const RUNNER_PROGRAM = join(PACKAGE_ROOT, 'dist/runner.js');
export const PIPELINE_PROGRAM = join(PACKAGE_ROOT, 'dist/pipeline.js');
