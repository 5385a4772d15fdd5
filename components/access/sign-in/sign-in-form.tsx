'use client';

import { useRef, type ReactNode } from 'react';
import { Button } from '@/components/ui/button';
import { Field } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { SecretInput } from '@/components/ui/input';
import { signIn } from '@/lib/client/access';
import { useAction } from '@/lib/client/use-action';
import { LINK_REFUSALS, pastedToken, type LinkRefusal } from '@/lib/model/access/sign-in';

/** `next` must be a path of this site. */
export function SignInForm({ next, refusal }: { next: string; refusal: LinkRefusal | null }): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const action = useAction(signIn, {
    // A full page load: the router may remember that this address led to signing in.
    onSuccess: () => window.location.replace(next),
    onError: () => input.current?.select(),
  });
  const { error } = action;
  const linkError = refusal && action.isIdle ? LINK_REFUSALS[refusal] : undefined;
  return (
    <Form className="grid gap-4" onSubmit={() => action.mutate({ token: pastedToken(input.current?.value ?? '') })}>
      <Field label="Token" error={error ? [error.message, error.hint].filter(Boolean).join(' ') : linkError}>
        <SecretInput
          ref={input}
          autoFocus
          autoComplete="current-password"
          placeholder="Paste a token or a sign-in link"
        />
      </Field>
      <Button type="submit" variant="primary" size="lg" loading={action.isPending || action.isSuccess}>
        Sign in
      </Button>
    </Form>
  );
}
