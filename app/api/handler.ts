import type { NextRequest } from 'next/server';
import type { z } from 'zod';
import { appStore, type Store } from '@/lib/control/app-store';
import { authenticate } from '@/lib/control/authenticate';
import { checkHealth } from '@/lib/control/check-health';
import { ControlError } from '@/lib/control/control-error';
import { getConfig } from '@/lib/host/config';
import { logger } from '@/lib/host/logger';
import { hasRole, type Actor, type Role } from '@/lib/model/access';
import { sessionCookieName } from '../session-cookie';
import { readBody, readQuery, refuseUnstorable } from './read-input';

interface Call<Params> {
  request: NextRequest;
  store: Store;
  params: Params;
  body: <Output>(schema: z.ZodType<Output>) => Promise<Output>;
  query: <Output>(schema: z.ZodType<Output>) => Output;
}

/** A plain value is sent as JSON with 200, and nothing as 204. */
type Answer = Promise<unknown>;
type Handler<Params> = (request: NextRequest, context: { params: Promise<Params> }) => Promise<Response>;

export const STORE_UNAVAILABLE = new ControlError(503, {
  code: 'store_unavailable',
  message: "Tailrace's state store cannot be reached.",
  hint: 'Running pipelines go on meanwhile. Try again once it is back.',
});

function isCrossOrigin({ headers }: NextRequest): boolean {
  const site = headers.get('sec-fetch-site');
  if (site !== null) return site !== 'same-origin' && site !== 'none';
  // Browsers send that header only to HTTPS and loopback addresses.
  const origin = headers.get('origin');
  if (origin === null || origin === getConfig().publicUrl) return false;
  return !URL.canParse(origin) || new URL(origin).host !== headers.get('host');
}

async function authorize(request: NextRequest, store: Store, needed: Role): Promise<Actor> {
  const token = /^Bearer\s+(.*)$/i.exec(request.headers.get('authorization') ?? '')?.[1];
  const actor = await authenticate(store, {
    token,
    session: request.cookies.get(sessionCookieName(request.headers))?.value,
  });
  if (!actor) {
    const message = token === undefined ? 'This needs a token.' : 'The token is not valid.';
    throw new ControlError(401, {
      code: 'unauthorized',
      message,
      hint: 'Sign in, or send "Authorization: Bearer TOKEN".',
    });
  }
  if (hasRole(actor, needed)) return actor;
  throw new ControlError(403, {
    code: 'forbidden',
    message: `This needs the ${needed} role, and the token has the ${actor.role} role.`,
  });
}

async function explain(error: unknown, store: Store): Promise<ControlError> {
  if (error instanceof ControlError) return error;
  if (!(await checkHealth(store))) return STORE_UNAVAILABLE;
  logger.error({ err: error }, 'A request failed.');
  return new ControlError(500, {
    code: 'internal',
    message: 'Tailrace failed unexpectedly.',
    hint: "The cause is in Tailrace's own output.",
  });
}

function toResponse(answer: unknown): Response {
  if (answer instanceof Response) return answer;
  if (answer instanceof ControlError) return Response.json({ error: answer.body }, { status: answer.status });
  return answer === undefined ? new Response(null, { status: 204 }) : Response.json(answer);
}

/** A route that needs no token. */
export function openRoute<Params extends object = object>(handle: (call: Call<Params>) => Answer): Handler<Params> {
  const answer = async (request: NextRequest, params: Params, store: Store): Answer => {
    if (!['GET', 'HEAD'].includes(request.method) && isCrossOrigin(request)) {
      throw new ControlError(403, { code: 'cross_origin', message: 'Changes are not accepted from another origin.' });
    }
    for (const [name, value] of Object.entries({ ...params })) refuseUnstorable(name, value);
    return handle({
      request,
      store,
      params,
      body: (schema) => readBody(request, schema),
      query: (schema) => readQuery(request, schema),
    });
  };
  return async (request, context) => {
    const store = appStore();
    const response = toResponse(
      await answer(request, await context.params, store).catch((error: unknown) => explain(error, store)),
    );
    response.headers.set('cache-control', 'no-store');
    return response;
  };
}

/** A route for tokens of `role` and above. `actor` is the token's name. */
export function route<Params extends object = object>(
  role: Role,
  handle: (call: Call<Params> & { actor: string }) => Answer,
): Handler<Params> {
  return openRoute(async (call) => handle({ ...call, actor: (await authorize(call.request, call.store, role)).name }));
}

export function created(value: unknown): Response {
  return Response.json(value, { status: 201 });
}

/** The request is recorded, and a runner will carry it out. */
export function accepted(value: unknown): Response {
  return Response.json(value, { status: 202 });
}

export function download(body: BodyInit, name: string, extension: string, type: string): Response {
  const stamp = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
  return new Response(body, {
    headers: { 'content-type': type, 'content-disposition': `attachment; filename="${name}-${stamp}.${extension}"` },
  });
}
