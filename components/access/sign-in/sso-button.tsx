'use client';

import { LogIn } from 'lucide-react';
import type { ReactNode } from 'react';
import { Button } from '@/components/ui/button';
import { SSO_PATH } from '@/lib/model/access/sso';
import { withFragment } from './with-fragment';

interface SsoButtonProps {
  /** The provider sends the browser back to this address, so the attempt's cookie has to be set there too. */
  publicUrl: string;
  next: string;
  offersAnotherAccount: boolean;
}

export function SsoButton({ publicUrl, next, offersAnotherAccount }: SsoButtonProps): ReactNode {
  function leave(more: { prompt?: 'login' } = {}): void {
    const query = new URLSearchParams({ next: withFragment(next), ...more });
    window.location.assign(new URL(`${SSO_PATH}?${query.toString()}`, publicUrl));
  }
  return (
    <div className="grid gap-2">
      <Button variant="primary" size="lg" icon={<LogIn />} onClick={() => leave()}>
        Continue with single sign-on
      </Button>
      {offersAnotherAccount && (
        <Button size="lg" onClick={() => leave({ prompt: 'login' })}>
          Use another account
        </Button>
      )}
    </div>
  );
}
