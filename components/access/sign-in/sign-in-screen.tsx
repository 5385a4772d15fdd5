import type { ReactNode } from 'react';
import { Mark } from '@/components/shell/logo';
import { ThemeSwitch } from '@/components/shell/theme-switch';
import { Card } from '@/components/ui/card';
import { Code } from '@/components/ui/code';
import { Notice } from '@/components/ui/notice';
import type { RoleHolder } from '@/lib/model/access/roles';
import { isSsoRefusal, SSO_REFUSALS, type Refusal } from '@/lib/model/access/sign-in';
import { SignInForm } from './sign-in-form';
import { SsoButton } from './sso-button';

interface SignInScreenProps {
  next: string;
  returning: boolean;
  /** The public address, or null where single sign-on is off. */
  ssoOrigin: string | null;
  refusal: Refusal | null;
  /** Who this browser is still signed in as. */
  earlier: RoleHolder | null;
}

export function SignInScreen({ next, returning, ssoOrigin, refusal, earlier }: SignInScreenProps): ReactNode {
  return (
    <main className="mx-auto flex min-h-dvh w-full max-w-104 flex-col justify-center gap-6 px-4 py-10">
      <div className="flex flex-col items-center text-center">
        <Mark className="mb-4 size-10" />
        <h1 className="text-xl font-medium tracking-tight">Sign in to Tailrace</h1>
        <p className="text-faint mt-1">
          {returning ? 'You will go on to the page that you opened.' : 'Watch and run your Postgres replication.'}
        </p>
      </div>
      <Card>
        <div className="grid grid-cols-1 gap-4 p-5">
          {isSsoRefusal(refusal) && (
            <Notice role="alert" tone="danger" title={SSO_REFUSALS[refusal].title}>
              {SSO_REFUSALS[refusal].text}
            </Notice>
          )}
          {ssoOrigin && (
            <>
              <SsoButton
                publicUrl={ssoOrigin}
                next={next}
                offersAnotherAccount={refusal === 'no_role' || refusal === 'no_claim' || refusal === 'sso_denied'}
              />
              <p className="text-faint flex items-center gap-3 text-xs before:flex-1 before:border-t after:flex-1 after:border-t">
                or with a token
              </p>
            </>
          )}
          <SignInForm
            next={next}
            isMain={!ssoOrigin}
            refusal={isSsoRefusal(refusal) ? null : refusal}
            earlier={earlier}
          />
        </div>
        <div className="bg-sunken text-muted border-t px-5 py-4 text-xs leading-4.5">
          <h2 className="text-foreground mb-1 font-medium">Where is the token?</h2>
          <p>
            It is in the link that Tailrace prints when it starts, and in the file <Code>token</Code> in its data
            folder. If <Code>TAILRACE_TOKEN</Code> is set, it is that value.
          </p>
        </div>
      </Card>
      <div className="flex justify-center">
        <ThemeSwitch />
      </div>
    </main>
  );
}
