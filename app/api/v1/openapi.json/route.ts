import { z } from 'zod';
import { readRoute, type Handler } from '@/app/api/handler';
import { describeApi, type RouteModules } from '@/app/api/openapi';
import { getConfig } from '@/lib/host/config';

interface ModuleContext {
  /** A promise where the module imports an external package. */
  (file: string): Record<string, Handler> | Promise<Record<string, Handler>>;
  keys(): string[];
}

// Unlike import.meta.glob, both of Next's bundlers have it.
declare const require: { context(folder: string, deep: boolean, files: RegExp): ModuleContext };

/** The bundler finds every route file, so none can be left out. */
function allRoutes(): Promise<RouteModules> {
  const load = require.context('../../..', true, /^\.\/.*\/route\.ts$/);
  return Promise.all(load.keys().map(async (file) => [file, await load(file)]));
}

export const GET = readRoute({ role: 'viewer', summary: 'Read this OpenAPI document', answer: z.unknown() }, async () =>
  describeApi(await allRoutes(), getConfig().publicUrl),
);
