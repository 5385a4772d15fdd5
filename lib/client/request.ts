import type { ApiErrorBody } from '@/lib/model/api/error';
import { ApiError } from './api-error';

const READ_TIMEOUT_MS = 20_000;

type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
export type SearchValues = Record<string, string | number | boolean | null | undefined>;

/** Leaves out empty values, so that equal filters give equal URLs. */
export function apiUrl(segments: string[], search: SearchValues = {}): string {
  const query = new URLSearchParams();
  for (const [name, value] of Object.entries(search)) {
    if (value !== undefined && value !== null && value !== '' && value !== false) query.set(name, String(value));
  }
  return `/api/v1/${segments.map(encodeURIComponent).join('/')}${query.size > 0 ? `?${query.toString()}` : ''}`;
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

async function exchange<Answer>(url: string, init: RequestInit): Promise<Answer> {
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
  if (response.ok && (body !== undefined || text === '')) return body as Answer;
  const error = (body as Partial<ApiErrorBody> | null | undefined)?.error;
  throw typeof error?.message === 'string' ? new ApiError(response.status, error) : foreignAnswer(response.status);
}

/** Gives up after a while, since one hung read would otherwise freeze the page's figures without a word. */
export function read<Answer>(url: string, signal: AbortSignal): Promise<Answer> {
  return exchange(url, { signal: AbortSignal.any([signal, AbortSignal.timeout(READ_TIMEOUT_MS)]) });
}

export function send<Answer = undefined>(method: Exclude<Method, 'GET'>, url: string, body?: object): Promise<Answer> {
  if (body === undefined) return exchange(url, { method });
  return exchange(url, { method, headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) });
}
