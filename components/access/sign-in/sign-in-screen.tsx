import type { ReactNode } from 'react';
import { Mark } from '@/components/shell/logo';
import { ThemeSwitch } from '@/components/shell/theme-switch';
import { Card } from '@/components/ui/card';
import { Code } from '@/components/ui/code';
import type { RoleHolder } from '@/lib/model/access/roles';
import type { LinkRefusal } from '@/lib/model/access/sign-in';
import { SignInForm } from './sign-in-form';

interface SignInScreenProps {
  next: string;
  returning: boolean;
  refusal: LinkRefusal | null;
  /** Who this browser is still signed in as. */
  earlier: RoleHolder | null;
}

export function SignInScreen({ next, returning, refusal, earlier }: SignInScreenProps): ReactNode {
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
        <div className="p-5">
          <SignInForm next={next} refusal={refusal} earlier={earlier} />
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
