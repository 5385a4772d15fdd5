import type { NextRequest } from 'next/server';
import type { z } from 'zod';
import { actorOf, authenticate, type Caller } from '@/lib/control/access/authenticate';
import { WRONG_TOKEN_LIMIT } from '@/lib/control/access/wrong-tokens';
import { appStore, type Store } from '@/lib/control/app-store';
import { audited } from '@/lib/control/audit/record-change';
import { ControlError } from '@/lib/control/control-error';
import { STORE_UNAVAILABLE, whileStoreAnswers } from '@/lib/control/store-outage';
import { getConfig } from '@/lib/host/config';
import { logger } from '@/lib/host/logger';
import type { Actor } from '@/lib/model/access/actor';
import { hasRole, roleNeeded, type Role } from '@/lib/model/access/roles';
import { visibleTo } from '@/lib/model/access/row-values';
import type { AuditAction } from '@/lib/model/audit/api';
import { sessionCookieName } from '../session-cookie';
import { readBody, readQuery } from './read-input';

/** The schema of a body or a query string, or undefined for a route that takes none. */
type Input = z.ZodType | undefined;
type Parsed<Schema> = Schema extends z.ZodType ? z.output<Schema> : undefined;

/** All that is said about a route. The same object checks each request and writes the OpenAPI document. */
export interface Operation<
  Param extends string = string,
  Body extends Input = Input,
  Query extends Input = Input,
  Data = unknown,
> {
  /** The lowest role that may call it. `anyone` needs no token. */
  role: Role | 'anyone';
  summary: string;
  /** The action under which the audit log lists a call. The use case describes the change with `recordChange`. */
  audit: AuditAction | 'changes nothing';
  /** The names in brackets in the route's path. */
  params?: readonly Param[];
  body?: Body;
  /** The largest body that it takes, where that is not 1 MB. */
  maxBodyMb?: number;
  query?: Query;
  /** What the handler gives. The compiler holds it to that, so it is not checked again as it is sent. */
  answer?: z.ZodType<Data>;
  /** The status of success, where it is not 200. A handler that returns nothing answers 204. */
  status?: 201 | 202 | 204 | 303;
  /** The media type of the answer, where it is not JSON. */
  produces?: string;
}

interface Call<Param extends string, Body, Query> {
  request: NextRequest;
  store: Store;
  params: Record<Param, string>;
  body: Parsed<Body>;
  query: Parsed<Query>;
}

/** A Response, or a value to send as JSON. */
type Answer<Data = unknown> = Promise<NoInfer<Data> | Response | ControlError | undefined>;

export interface Handler<Param extends string = string, Types = unknown> {
  (request: NextRequest, context: { params: Promise<Record<Param, string>> }): Promise<Response>;
  operation: Operation;
  /** Never set. It carries the schemas' types to `lib/client/routes.ts`, which checks the browser's calls with them. */
  types?: Types;
}

const isRead = ({ method }: NextRequest): boolean => method === 'GET' || method === 'HEAD';

function isCrossOrigin({ headers }: NextRequest): boolean {
  const site = headers.get('sec-fetch-site');
  if (site !== null) return site !== 'same-origin' && site !== 'none';
  // Browsers send that header only to HTTPS and loopback addresses.
  const origin = headers.get('origin');
  if (origin === null || origin === getConfig().publicUrl) return false;
  return !URL.canParse(origin) || new URL(origin).host !== headers.get('host');
}

async function authorize(request: NextRequest, store: Store, needed: Role): Promise<Caller> {
  const token = /^Bearer\s+(.*)$/i.exec(request.headers.get('authorization') ?? '')?.[1];
  const caller = await authenticate(store, {
    token,
    session: request.cookies.get(sessionCookieName(request.headers))?.value,
  });
  if (!caller) {
    const message = token === undefined ? 'This needs a token.' : 'The token is not valid.';
    throw new ControlError(401, {
      code: 'unauthorized',
      message,
      hint: 'Sign in, or send "Authorization: Bearer TOKEN".',
    });
  }
  if (hasRole(caller, needed)) return caller;
  throw new ControlError(403, { code: 'forbidden', message: roleNeeded(caller, needed) });
}

async function explain(error: unknown, store: Store): Promise<ControlError> {
  if (error instanceof ControlError) return error;
  if (!(await store.isAnswering())) return STORE_UNAVAILABLE;
  logger.error({ err: error }, 'A request failed.');
  return new ControlError(500, {
    code: 'internal',
    message: 'Tailrace failed unexpectedly.',
    hint: "The cause is in Tailrace's own output.",
  });
}

function toResponse(answer: unknown, status = 200): Response {
  if (answer instanceof Response) return answer;
  if (answer instanceof ControlError) return Response.json({ error: answer.body }, { status: answer.status });
  return answer === undefined ? new Response(null, { status: 204 }) : Response.json(answer, { status });
}

/** `admit` comes before any input is read, so that a stranger learns nothing from how it is refused. */
function serve<Param extends string, Body extends Input, Query extends Input, Admitted>(
  operation: Operation<Param, Body, Query>,
  admit: (request: NextRequest, store: Store) => Promise<Admitted>,
  handle: (call: Call<Param, Body, Query>, admitted: Admitted) => Answer,
): Handler<Param, never> {
  const answer = async (request: NextRequest, params: Record<Param, string>, store: Store): Answer => {
    if (!isRead(request) && isCrossOrigin(request)) {
      throw new ControlError(403, { code: 'cross_origin', message: 'Changes are not accepted from another origin.' });
    }
    // Watched apart from the handler, so that a request which was refused here is not carried out once the store is back.
    const admitted = await whileStoreAnswers(store, admit(request, store));
    const body = (operation.body && (await readBody(request, operation.body, operation.maxBodyMb))) as Parsed<Body>;
    const query = (operation.query && readQuery(request, operation.query)) as Parsed<Query>;
    return whileStoreAnswers(store, handle({ request, store, params, body, query }, admitted));
  };
  const respond = async (request: NextRequest, context: Parameters<Handler<Param>>[1]): Promise<Response> => {
    const store = appStore();
    const response = toResponse(
      await answer(request, await context.params, store).catch((error: unknown) => explain(error, store)),
      operation.status,
    );
    response.headers.set('cache-control', 'no-store');
    if (response.status === 429) response.headers.set('retry-after', String(WRONG_TOKEN_LIMIT.windowS));
    return response;
  };
  return Object.assign(respond, { operation });
}

/** A use case that does not describe its change still leaves an entry, with the route's summary, if its caller is known. */
function asDeclared<Result>(
  store: Store,
  { audit, summary }: Pick<Operation, 'audit' | 'summary'>,
  actor: Actor | null,
  work: () => Promise<Result>,
): Promise<Result> {
  if (audit === 'changes nothing') return work();
  return audited(store, { action: audit, actor, ...(actor && { fallback: `${summary}.` }) }, work);
}

/** A route that needs no token. */
export function openRoute<
  Param extends string = never,
  Body extends Input = undefined,
  Query extends Input = undefined,
  Data = void,
>(
  operation: Omit<Operation<Param, Body, Query, Data>, 'role'>,
  handle: (call: Call<Param, Body, Query>) => Answer<Data>,
): Handler<Param, { body: Body; query: Query; answer: Data }> {
  return serve(
    { ...operation, role: 'anyone' },
    () => Promise.resolve(),
    (call) => asDeclared(call.store, operation, null, () => handle(call)),
  );
}

/**
 * A route for tokens of the operation's role and above. Row values are taken out of what it gives a viewer, unless
 * that is a ready-made Response, whose maker has to call `visibleTo`.
 */
export function route<
  Param extends string = never,
  Body extends Input = undefined,
  Query extends Input = undefined,
  Data = void,
>(
  operation: Operation<Param, Body, Query, Data> & { role: Role },
  handle: (call: Call<Param, Body, Query> & { caller: Caller }) => Answer<Data>,
): Handler<Param, { body: Body; query: Query; answer: Data }> {
  return serve(
    operation,
    (request, store) => authorize(request, store, operation.role),
    async (call, caller) =>
      visibleTo(caller, await asDeclared(call.store, operation, actorOf(caller), () => handle({ ...call, caller }))),
  );
}

/** A `route` for GET, which has no entry to declare. Exported under another method, it refuses every call. */
export function readRoute<Param extends string = never, Query extends Input = undefined, Data = void>(
  operation: Omit<Operation<Param, undefined, Query, Data>, 'audit' | 'body'> & { role: Role },
  handle: (call: Call<Param, undefined, Query> & { caller: Caller }) => Answer<Data>,
): Handler<Param, { body: undefined; query: Query; answer: Data }> {
  return route<Param, undefined, Query, Data>({ ...operation, audit: 'changes nothing' }, (call) => {
    if (!isRead(call.request)) throw new Error(`"${operation.summary}" must be a route that declares its audit entry.`);
    return handle(call);
  });
}

export function download(body: BodyInit, name: string, extension: string, type: string): Response {
  const stamp = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
  return new Response(body, {
    headers: { 'content-type': type, 'content-disposition': `attachment; filename="${name}-${stamp}.${extension}"` },
  });
}
