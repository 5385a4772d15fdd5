import { signOutIfRulesChanged } from '@/lib/control/access/manage-people';
import { callbackUrl } from '@/lib/control/access/provider';
import { dropSecret, keptSecret } from '@/lib/host/data-folder';
import type { Environment } from '@/lib/host/environment';
import { ensureFirstToken } from '@/lib/store/access/tokens';
import type { Store } from '@/lib/store/store';

/** Registers the first admin token, and gives the words that tell the operator how to use it. */
export async function prepareSignIn(store: Store, { token, dataDir, publicUrl, sso }: Environment): Promise<string> {
  const firstToken = token ?? keptSecret(dataDir, 'token');
  await ensureFirstToken(store, firstToken);
  await signOutIfRulesChanged(store, sso);
  const ssoNote = sso ? `\nSingle sign-on is on. Its redirect URI is ${callbackUrl(publicUrl)}\n` : '';
  if (token) {
    // The token that it replaces may have leaked, and must not return on a start without the variable.
    dropSecret(dataDir, 'token');
    // A token that the operator chose may be in use elsewhere, and output is often kept as a log.
    return `Tailrace is running. Sign in with the token in TAILRACE_TOKEN:\n\n  ${publicUrl}/sign-in\n${ssoNote}`;
  }
  return `Tailrace is running. Open this link to sign in:\n\n  ${publicUrl}/login?token=${encodeURIComponent(firstToken)}\n${ssoNote}`;
}
