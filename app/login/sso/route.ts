import { openRoute } from '@/app/api/handler';
import { askProvider, describeFailure } from '@/lib/control/access/provider';
import { getConfig } from '@/lib/host/config';
import { logger } from '@/lib/host/logger';
import { safeNextPath } from '@/lib/model/access/sign-in';
import { backToSignIn, redirectTo } from '../redirect';
import { keepAttempt } from './attempt-cookie';

export const GET = openRoute(
  { summary: 'Send a browser to the provider of single sign-on', audit: 'changes nothing', status: 303 },
  async ({ request }) => {
    const { sso, publicUrl } = getConfig();
    const { searchParams } = request.nextUrl;
    const next = safeNextPath(searchParams.get('next'));
    if (!sso) return backToSignIn(next);
    try {
      const { url, attempt } = await askProvider(sso, publicUrl, searchParams.get('prompt') === 'login');
      return keepAttempt(redirectTo(url), request.headers, { ...attempt, next });
    } catch (error) {
      logger.warn(`Single sign-on could not begin at ${sso.issuer}: ${describeFailure(error)}`);
      return backToSignIn(next, 'sso_unavailable');
    }
  },
);
