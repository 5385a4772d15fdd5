import { once } from 'node:events';
import { createServer, type IncomingMessage, type Server, type ServerResponse } from 'node:http';
import { createRequire } from 'node:module';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Environment } from '@/lib/host/environment';
import { logger } from '@/lib/host/logger';
import { SetupError } from '@/lib/host/setup-error';
import type { Lifetime } from './lifetime';
import { PACKAGE_ROOT } from './paths';

const LAST_REQUESTS_MS = 1000;
/** Longer than a reverse proxy keeps an idle connection, or it would now and then use one that is closing. */
const KEEP_ALIVE_MS = 75_000;

type NextConfigModule = typeof import('next/dist/server/config');
type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<void>;

function explainListenError({ code, message }: NodeJS.ErrnoException, { host, port }: Environment): string {
  if (code === 'EADDRINUSE') return `Port ${port} is already in use. Stop what is using it, or set PORT to another.`;
  if (code === 'EACCES') return `This user may not listen on port ${port}. Set PORT to 1024 or higher.`;
  return `Tailrace cannot listen on ${host} (${code ?? message}). Set TAILRACE_HOST to an address of this machine.`;
}

async function loadNext(httpServer: Server, { host, port }: Environment): Promise<Handler> {
  const { default: next } = await import('next');
  const dev = process.env.NODE_ENV === 'development';
  // Next.js announces that it has read its configuration, unless that is in its cache already.
  if (!dev)
    await (createRequire(import.meta.url)('next/dist/server/config') as NextConfigModule).default(
      'phase-production-server',
      PACKAGE_ROOT,
    );
  const app = next({ dir: PACKAGE_ROOT, dev, hostname: host, port, httpServer });
  await app.prepare();
  return app.getRequestHandler();
}

/**
 * Next.js answers 500 where a route's parameter is not percent-encoded UTF-8, as with `%FF` or a link cut short at `%2`, and
 * Postgres fails on a zero byte. With its percent signs escaped, such a path names nothing, and gets the usual 404.
 */
function withDecodablePath(url: string): string {
  return url.replace(/^[^?]*/, (path) => {
    try {
      decodeURIComponent(path);
      return path.replaceAll('%00', '%2500');
    } catch {
      return path.replaceAll('%', '%25');
    }
  });
}

async function close(server: Server): Promise<void> {
  await Promise.race([once(server.close(), 'close'), sleep(LAST_REQUESTS_MS)]);
  server.closeAllConnections();
}

export interface Dashboard {
  /** Resolves once Next.js is loaded, and lets in the requests that have been waiting. */
  open(): Promise<void>;
}

/** Takes the port at once, so that a taken one is found before anything else is started. */
export async function listen(environment: Environment, lifetime: Lifetime): Promise<Dashboard> {
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS });
  const opened = new Promise<Handler>((resolve) => server.once('opened', resolve));
  server.on('request', (request, response) => {
    request.url &&= withDecodablePath(request.url);
    opened
      .then((handle) => handle(request, response))
      .catch((err: unknown) => {
        logger.error({ err }, 'A request could not be answered');
        response.destroy();
      });
  });
  await once(server.listen(environment.port, environment.host), 'listening').catch((error: unknown) => {
    throw new SetupError(explainListenError(error as NodeJS.ErrnoException, environment));
  });
  // The port is given up first of all, while the requests in flight still have their store.
  const closed = lifetime.stopRequested.then(() => close(server));
  return {
    async open() {
      lifetime.defer(() => closed);
      server.emit('opened', await lifetime.unlessStopped(loadNext(server, environment)));
    },
  };
}
