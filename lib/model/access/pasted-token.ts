import { unquote } from '../pasted-text';

/** People paste the token, the whole sign-in link, or the line of an environment file that sets it. */
export function pastedToken(pasted: string): string {
  const text = unquote(pasted.trim().replace(/^(export\s+)?TAILRACE_TOKEN=/, ''));
  return (URL.canParse(text) ? new URL(text).searchParams.get('token') : null) ?? text;
}
