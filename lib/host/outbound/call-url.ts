import type { LookupAddress } from 'node:dns';
import http from 'node:http';
import https from 'node:https';
import { allowedAddresses, connectingTo, RefusedAddress, resolveHost, type Resolver } from './address-guard';

export const CALL_TIMEOUT_MS = 10_000;
/** So that one wrong header cannot hold everything up for days. */
const LONGEST_RETRY_AFTER_MS = 3_600_000;

/** An idle connection is closed before most servers, or a firewall between, would drop it. */
const IDLE_MS = 4000;

export interface Post {
  /** JSON, already written out, because a signature is of its very bytes. */
  body: string | Uint8Array;
  headers?: Record<string, string>;
}

interface Call {
  url: URL;
  addresses: LookupAddress[];
  post: Post | undefined;
  signal: AbortSignal;
}

type Answer = Pick<http.IncomingMessage, 'statusCode' | 'headers'>;

export interface Network {
  resolve: Resolver;
  connect: (call: Call) => Promise<Answer>;
}

export interface CallResult {
  status: number | null;
  /** Null for a success. In Tailrace's own words: it never holds the URL, or anything that the other side said. */
  error: string | null;
  /** How long the receiver asked to be left alone. */
  retryAfterMs?: number;
}

const CAUSES: [code: RegExp, cause: string][] = [
  [/^(ENOTFOUND|EAI_\w+)$/, 'The host name could not be resolved.'],
  [/^ECONNREFUSED$/, 'The connection was refused.'],
  [/^(EHOSTUNREACH|ENETUNREACH|ETIMEDOUT)$/, 'The host could not be reached.'],
  [/^(ECONNRESET|EPIPE)$/, 'The connection was closed before an answer came.'],
  [/CERT|UNABLE_TO_VERIFY/, 'The TLS certificate is not trusted, has expired, or is for another host.'],
  [/^(EPROTO|ERR_SSL_\w+)$/, 'The TLS handshake failed. Check whether the URL should begin with http://.'],
  [/^HPE_/, 'The answer was not HTTP.'],
];

function connect({ url, addresses, post, signal }: Call, agent?: http.Agent): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const options: http.RequestOptions = {
      method: post ? 'POST' : 'GET',
      headers: { 'user-agent': 'Tailrace', ...(post && { 'content-type': 'application/json', ...post.headers }) },
      agent: agent ?? false,
      signal,
      ...connectingTo(addresses),
    };
    (url.protocol === 'https:' ? https : http)
      .request(url, options, (response) => {
        resolve(response);
        // A connection can only be used again once the body has passed. One that never ends is cut by the signal.
        if (agent) response.resume();
        else response.destroy();
      })
      // With no listener for a 101, Node drops the socket and reports neither an answer nor an error, even at the time-out.
      .on('upgrade', (response, socket) => {
        resolve(response);
        socket.destroy();
      })
      .on('error', reject)
      .end(post?.body);
  });
}

/** For many calls to one URL, which then share a connection. It is cut when `signal` aborts. */
export function keptAlive(target: string, signal: AbortSignal): Network {
  const agent = new (new URL(target).protocol === 'https:' ? https : http).Agent({ keepAlive: true, timeout: IDLE_MS });
  signal.addEventListener('abort', () => agent.destroy());
  return {
    resolve: resolveHost,
    connect(call) {
      signal.throwIfAborted();
      return connect(call, agent);
    },
  };
}

function explainStatus(status: number): string | null {
  if (status >= 200 && status < 300) return null;
  const answered = `The receiver answered HTTP ${status}.`;
  if (status >= 300 && status < 400) return `${answered} Redirects are not followed, so use the final URL.`;
  return [401, 403, 404, 410].includes(status) ? `${answered} The URL may be wrong, or revoked.` : answered;
}

/** `Retry-After` is a number of seconds, as Slack sends with a 429, or a date, which is by the receiver's own clock. */
function readRetryAfterMs({ 'retry-after': value = '', date = '' }: Answer['headers']): number | undefined {
  const seconds = Number(value);
  const waitMs = Number.isNaN(seconds) ? Date.parse(value) - (Date.parse(date) || Date.now()) : seconds * 1000;
  return waitMs > 0 ? Math.min(waitMs, LONGEST_RETRY_AFTER_MS) : undefined;
}

/** Why a connection failed, without the error's own message, which may quote the address. */
export function explainFailure(error: unknown): string {
  if (error instanceof RefusedAddress) return error.message;
  const { code = '' } = error as NodeJS.ErrnoException;
  return CAUSES.find(([pattern]) => pattern.test(code))?.[1] ?? `The request failed${code && ` (${code})`}.`;
}

/** With nothing to post, the call is a GET. Never rejects. */
export async function callUrl(
  target: string,
  post?: Post,
  network: Network = { resolve: resolveHost, connect },
): Promise<CallResult> {
  const signal = AbortSignal.timeout(CALL_TIMEOUT_MS);
  try {
    const url = new URL(target);
    const addresses = await allowedAddresses(url.hostname, signal, network.resolve);
    const { statusCode: status = 0, headers } = await network.connect({ url, addresses, post, signal });
    return { status, error: explainStatus(status), retryAfterMs: readRetryAfterMs(headers) };
  } catch (error) {
    const timedOut = `No answer came within ${CALL_TIMEOUT_MS / 1000} s.`;
    return { status: null, error: signal.aborted ? timedOut : explainFailure(error) };
  }
}
