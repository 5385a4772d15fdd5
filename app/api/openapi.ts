import { OpenApiGeneratorV31, type RouteConfig } from '@asteasolutions/zod-to-openapi';
import { z } from 'zod';
import { alertSchema } from '@/lib/model/alerts/api';
import { errorSchema } from '@/lib/model/api/error';
import manifest from '@/package.json';
import type { Handler, Operation } from './handler';

/** Route modules by their path below `app`, such as `./api/v1/sources/[id]/route.ts`. */
export type RouteModules = [file: string, handlers: Record<string, Handler>][];

const SUCCESSES = {
  200: 'Done.',
  201: 'Created.',
  202: 'Recorded, and carried out by a runner.',
  204: 'Done.',
  303: 'Redirects.',
};

function json(schema: z.ZodType): { content: Record<string, { schema: z.ZodType }> } {
  return { content: { 'application/json': { schema } } };
}

function camelCase(sentence: string): string {
  return sentence
    .toLowerCase()
    .replace(/'s\b|\b(an?|the)\b/g, '')
    .replace(/[^a-z]+(.?)/g, (_gap, letter: string) => letter.toUpperCase());
}

function describe(path: string, method: string, operation: Operation): RouteConfig {
  const { role, summary, params = [], body, query, answer, status = 200, produces = 'application/json' } = operation;
  const hasContent = status !== 204 && status !== 303;
  return {
    method: method.toLowerCase() as RouteConfig['method'],
    path,
    summary,
    operationId: camelCase(summary),
    description: role === 'anyone' ? 'Needs no token.' : `Needs the ${role} role.`,
    tags: [/^\/api\/v1\/([\w-]+)/.exec(path)?.[1] ?? 'service'],
    security: role === 'anyone' ? [] : [{ token: [role] }],
    request: {
      params: z.object(Object.fromEntries(params.map((name) => [name, z.string()]))),
      query: query instanceof z.ZodObject ? query : undefined,
      body: body && { ...json(body), required: !body.safeParse({}).success },
    },
    responses: {
      [status]: {
        description: SUCCESSES[status],
        ...(hasContent && { content: { [produces]: answer ? { schema: answer } : {} } }),
      },
      default: { description: 'Refused or failed.', ...json(errorSchema) },
    },
  };
}

export function describeApi(modules: RouteModules, publicUrl: string): object {
  const routes = modules
    .filter(([file]) => !file.includes('[...'))
    .flatMap(([file, handlers]) => {
      const path = file.replace(/^\.|\/route\.ts$/g, '').replace(/\[(\w+)\]/g, '{$1}');
      return Object.entries(handlers).map(([method, { operation }]) => describe(path, method, operation));
    });
  const webhook: RouteConfig = {
    method: 'post',
    path: 'alert',
    summary: 'What a webhook channel receives',
    request: { body: json(alertSchema) },
    responses: { '2XX': { description: 'Anything else is retried.' } },
  };
  return new OpenApiGeneratorV31([
    {
      type: 'component',
      componentType: 'securitySchemes',
      name: 'token',
      component: { type: 'http', scheme: 'bearer' },
    },
    ...routes.map((route) => ({ type: 'route' as const, route })),
    { type: 'webhook', webhook },
  ]).generateDocument({
    openapi: '3.1.0',
    info: { title: 'Tailrace', version: manifest.version, description: manifest.description },
    servers: [{ url: publicUrl }],
  });
}
