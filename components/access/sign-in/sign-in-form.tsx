'use client';

import { useRef, type ReactNode } from 'react';
import { Button } from '@/components/ui/button';
import { Field } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { SecretInput } from '@/components/ui/input';
import { signIn } from '@/lib/client/access';
import { fieldError } from '@/lib/client/api-error';
import { useAction } from '@/lib/client/use-action';
import type { RoleHolder } from '@/lib/model/access/roles';
import { LINK_REFUSALS, pastedToken, type LinkRefusal } from '@/lib/model/access/sign-in';
import { withFragment } from './with-fragment';

interface SignInFormProps {
  /** It must be a path of this site. */
  next: string;
  /** False beside single sign-on. */
  isMain: boolean;
  refusal: LinkRefusal | null;
  earlier: RoleHolder | null;
}

/** A full page load, since the router may remember that this address led to signing in. */
function goOn(next: string): void {
  window.location.replace(withFragment(next));
}

export function SignInForm({ next, isMain, refusal, earlier }: SignInFormProps): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const action = useAction(signIn, {
    onSuccess: () => goOn(next),
    onError: () => input.current?.select(),
  });
  const { error } = action;
  const linkError = refusal && action.isIdle ? LINK_REFUSALS[refusal] : undefined;
  return (
    <Form className="grid gap-4" onSubmit={() => action.mutate({ token: pastedToken(input.current?.value ?? '') })}>
      <Field
        label="Token"
        error={error ? [fieldError(error, 'token') ?? error.message, error.hint].filter(Boolean).join(' ') : linkError}
      >
        <SecretInput
          ref={input}
          autoFocus={isMain}
          autoComplete="current-password"
          placeholder="Paste a token or a sign-in link"
        />
      </Field>
      <Button
        type="submit"
        variant={isMain ? 'primary' : 'default'}
        size="lg"
        loading={action.isPending || action.isSuccess}
      >
        Sign in
      </Button>
      {earlier && (
        <div className="grid grid-cols-1 gap-2 border-t pt-4">
          <p className="text-muted wrap-anywhere">
            This browser is still signed in as <strong className="text-foreground font-medium">{earlier.name}</strong>,
            with the {earlier.role} role.
          </p>
          <Button size="lg" onClick={() => goOn(next)}>
            <span className="truncate">Continue as {earlier.name}</span>
          </Button>
        </div>
      )}
    </Form>
  );
}
