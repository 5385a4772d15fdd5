import type { Environment } from '@/lib/host/environment';
import { SetupError } from '@/lib/host/setup-error';
import { errorSchema } from '@/lib/model/api/error';

/** Tailrace itself has answered that it did not do it. After any other failure, it may have. */
export class Refusal extends SetupError {}

/** Gives the answer's text. `path` is below /api/v1. */
export type RemoteApi = (method: string, path: string, body?: object) => Promise<string>;

/** The address of any of the dashboard's pages will do, since Tailrace is always at the root of its host. */
function originOf(url = ''): string {
  if (/^https?:\/\//i.test(url) && URL.canParse(url)) return new URL(url).origin;
  throw new SetupError("Set TAILRACE_URL to the dashboard's address, such as http://127.0.0.1:3000.");
}

function parseError(text: string): ReturnType<typeof errorSchema.safeParse>['data'] {
  try {
    return errorSchema.safeParse(JSON.parse(text)).data;
  } catch {
    return undefined;
  }
}

/** Another server's page is not quoted, as it may repeat the request. */
function failureOf(origin: string, status: number, text: string): SetupError {
  const { error } = parseError(text) ?? {};
  if (!error) {
    const advice = status >= 300 && status < 400 ? 'Set TAILRACE_URL to where it leads.' : 'Check TAILRACE_URL.';
    return new SetupError(`${origin} answered HTTP ${status}, and not as Tailrace's API does. ${advice}`);
  }
  if (status === 401) return new Refusal(`${origin} does not accept TAILRACE_TOKEN. ${error.message}`);
  const message = [error.message, error.hint].filter(Boolean).join(' ');
  return status < 500 ? new Refusal(message) : new SetupError(message);
}

export function remoteApi({ url, token }: Environment, signal: AbortSignal): RemoteApi {
  const origin = originOf(url);
  if (!token) throw new SetupError('Set TAILRACE_TOKEN to an admin token. Make one under Settings > Access.');
  return async (method, path, body) => {
    let [response, text]: [Response?, string?] = [];
    try {
      response = await fetch(`${origin}/api/v1/${path}`, {
        method,
        headers: { authorization: `Bearer ${token}`, ...(body && { 'content-type': 'application/json' }) },
        body: body && JSON.stringify(body),
        // A redirect would take the file's secrets to wherever it points.
        redirect: 'manual',
        signal,
      });
      text = await response.text();
    } catch (error) {
      const { code = 'no connection' } = ((error as Error).cause ?? {}) as NodeJS.ErrnoException;
      throw new SetupError(signal.aborted ? 'Interrupted.' : `${origin} did not answer (${code}). Check TAILRACE_URL.`);
    }
    // A proxy's sign-in page comes with a 200, and must not pass for an export or for a change that was made.
    if (response.ok && !response.headers.get('content-type')?.includes('html')) return text;
    throw failureOf(origin, response.status, text);
  };
}
