import type { ApiErrorBody } from '@/lib/model/api/error';
import { ApiError } from './api-error';
import type { Answer, Method, Path, ReadArgs, SendArgs } from './routes';

const READ_TIMEOUT_MS = 20_000;

type Change = Exclude<Method, 'GET'>;
type SearchValues = Record<string, string | string[] | number | boolean | null | undefined>;

/** Puts the first arguments in place of the path's brackets. The one left over is the query string or the body. */
export function fillPath(path: string, args: readonly unknown[]): [url: string, input?: object] {
  const rest = [...args];
  const filled = path.replace(/\[\w+\]/g, () => encodeURIComponent(rest.shift() as string));
  return [`/api${filled}`, rest[0] as object | undefined];
}

/** Leaves out empty values, so that equal filters give equal URLs. A list is joined with commas. */
export function withSearch(url: string, search: object = {}): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(search as SearchValues)) {
    const text = value === false ? '' : String(value ?? '');
    if (text !== '') query.set(name, text);
  }
  return query.size > 0 ? `${url}?${query.toString()}` : url;
}

export function apiUrl<P extends Path<'GET'>>(path: P, ...args: ReadArgs<P>): string {
  return withSearch(...fillPath(path, args));
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A proxy in front of Tailrace answers in its own format. */
function foreignAnswer(status: number): ApiError {
  return new ApiError(status, {
    code: 'unexpected_answer',
    message: `The server gave an answer that is not Tailrace’s (HTTP ${String(status)}).`,
    hint: 'Check that Tailrace is running, and any proxy in front of it.',
  });
}

async function exchange<Data>(url: string, init: RequestInit): Promise<Data> {
  let response: Response;
  let text: string;
  try {
    response = await fetch(url, { ...init, cache: 'no-store' });
    text = await response.text();
  } catch {
    throw new ApiError(0, {
      code: 'no_answer',
      message: 'Tailrace did not answer.',
      hint: 'Check your connection, and that Tailrace is running.',
    });
  }
  const body = parseJson(text);
  if (response.ok && (body !== undefined || text === '')) return body as Data;
  const error = (body as Partial<ApiErrorBody> | null | undefined)?.error;
  throw typeof error?.message === 'string' ? new ApiError(response.status, error) : foreignAnswer(response.status);
}

/** Gives up after a while, since one hung read would otherwise freeze the page's figures without a word. */
export function read<Data>(url: string, signal: AbortSignal): Promise<Data> {
  return exchange(url, { signal: AbortSignal.any([signal, AbortSignal.timeout(READ_TIMEOUT_MS)]) });
}

export function send<Data>(method: Change, url: string, body?: object): Promise<Data> {
  if (body === undefined) return exchange(url, { method });
  return exchange(url, { method, headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) });
}

/** Makes the function that calls a route which changes something. */
export function action<M extends Change, P extends Path<M>>(
  method: M,
  path: P,
): (...args: SendArgs<M, P>) => Promise<Answer<M, P>> {
  return (...args) => send(method, ...fillPath(path, args));
}
