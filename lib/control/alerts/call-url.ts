import type { LookupAddress } from 'node:dns';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { setTimeout as sleep } from 'node:timers/promises';
import { encryptSecret } from '@/lib/host/secrets';
import type { Store } from '@/lib/store/store';
import { malformed } from '../control-error';
import { allowedAddresses, RefusedAddress, resolveHost, type Resolver } from './address-guard';

export const CALL_TIMEOUT_MS = 10_000;
/** So that one wrong header cannot silence a channel for days. */
const LONGEST_RETRY_AFTER_MS = 3_600_000;

interface Call {
  url: URL;
  addresses: LookupAddress[];
  /** JSON to POST. Without it, the call is a GET. */
  body: string | undefined;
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

function connect({ url, addresses, body, signal }: Call): Promise<Answer> {
  return new Promise((resolve, reject) => {
    const options: http.RequestOptions & { autoSelectFamily: boolean } = {
      method: body === undefined ? 'GET' : 'POST',
      headers: { 'user-agent': 'Tailrace', ...(body !== undefined && { 'content-type': 'application/json' }) },
      agent: false,
      signal,
      autoSelectFamily: true,
      lookup: (_hostname, _options, found) => process.nextTick(found, null, addresses),
    };
    (url.protocol === 'https:' ? https : http)
      .request(url, options, (response) => {
        resolve(response);
        response.destroy();
      })
      .on('error', reject)
      .end(body);
  });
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

function explainFailure(error: unknown): string {
  if (error instanceof RefusedAddress) return error.message;
  const { code = '' } = error as NodeJS.ErrnoException;
  return CAUSES.find(([pattern]) => pattern.test(code))?.[1] ?? `The request failed${code && ` (${code})`}.`;
}

/** Never rejects. */
export async function callUrl(
  target: string,
  payload?: object,
  network: Network = { resolve: resolveHost, connect },
): Promise<CallResult> {
  const signal = AbortSignal.timeout(CALL_TIMEOUT_MS);
  try {
    const url = new URL(target);
    // A look-up cannot be aborted, only left behind.
    const addresses = await Promise.race([
      allowedAddresses(url, network.resolve),
      once(signal, 'abort').then(() => []),
    ]);
    signal.throwIfAborted();
    const { statusCode: status = 0, headers } = await network.connect({
      url,
      addresses,
      body: payload && JSON.stringify(payload),
      signal,
    });
    return { status, error: explainStatus(status), retryAfterMs: readRetryAfterMs(headers) };
  } catch (error) {
    const timedOut = `No answer came within ${CALL_TIMEOUT_MS / 1000} s.`;
    return { status: null, error: signal.aborted ? timedOut : explainFailure(error) };
  }
}

const LOOKUP_PATIENCE_MS = 2000;

/** A name that does not resolve yet is let through: the address is checked again at every call. */
export async function sealUrl(store: Store, url: string): Promise<string> {
  try {
    const patience = sleep(LOOKUP_PATIENCE_MS, undefined, { ref: false });
    await Promise.race([allowedAddresses(new URL(url), resolveHost), patience]);
  } catch (error) {
    if (error instanceof RefusedAddress) throw malformed('url', `url: ${error.message}`);
  }
  return encryptSecret(url, store.secretKey);
}
