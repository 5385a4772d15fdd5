import { zodResolver } from '@hookform/resolvers/zod';
import type { ReactNode } from 'react';
import { Controller, useForm } from 'react-hook-form';
import { z } from 'zod';
import { Button } from '@/components/ui/button';
import { CodeBlock } from '@/components/ui/code';
import { ConfirmDialog } from '@/components/ui/confirm-dialog';
import { Dialog, DialogBody, DialogFooter } from '@/components/ui/dialog';
import { ChoiceGroup, Field } from '@/components/ui/field';
import { Input } from '@/components/ui/input';
import { RadioGroup } from '@/components/ui/radio-group';
import { Select } from '@/components/ui/select';
import { createToken } from '@/lib/client/access';
import { useAction } from '@/lib/client/use-action';
import { ROLE_LABELS, ROLES } from '@/lib/model/access/roles';
import { nameSchema } from '@/lib/model/api/requests';

/** In days. */
const EXPIRIES = [
  { value: 'never', label: 'Never' },
  { value: '1', label: 'In 1 day' },
  { value: '7', label: 'In 7 days' },
  { value: '30', label: 'In 30 days' },
  { value: '90', label: 'In 90 days' },
  { value: '365', label: 'In 1 year' },
];

const valuesSchema = z.object({ name: nameSchema, role: z.enum(ROLES), expiry: z.string() });
type Values = z.infer<typeof valuesSchema>;
const ROLE_OPTIONS = ROLES.map((value) => ({ value, ...ROLE_LABELS[value] }));

export function CreateTokenDialog({ publicUrl, onClose }: { publicUrl: string; onClose: () => void }): ReactNode {
  const form = useForm<Values>({
    resolver: zodResolver(valuesSchema),
    defaultValues: { name: '', role: 'viewer', expiry: 'never' },
  });
  const create = useAction(({ expiry, ...request }: Values) =>
    createToken({ ...request, expiresInHours: expiry === 'never' ? null : Number(expiry) * 24 }),
  );
  const created = create.data;
  if (!created) {
    return (
      <ConfirmDialog
        verb="Create token"
        onConfirm={form.handleSubmit((values) => create.mutate(values))}
        onClose={onClose}
        pending={create.isPending}
        error={create.error}
      >
        <Field
          label="Name"
          description="The person or script that will hold it."
          error={form.formState.errors.name?.message}
        >
          <Input autoComplete="off" {...form.register('name')} />
        </Field>
        <ChoiceGroup title="Role">
          <Controller
            control={form.control}
            name="role"
            render={({ field }) => (
              <RadioGroup label="Role" options={ROLE_OPTIONS} value={field.value} onValueChange={field.onChange} />
            )}
          />
        </ChoiceGroup>
        <Field label="Expires" description="Browsers that signed in with it are then signed out.">
          <Controller
            control={form.control}
            name="expiry"
            render={({ field }) => <Select options={EXPIRIES} value={field.value} onValueChange={field.onChange} />}
          />
        </Field>
      </ConfirmDialog>
    );
  }
  return (
    <Dialog
      key="created"
      size="lg"
      keepsOpen
      onClose={onClose}
      title="Created token"
      description={`For ${created.name}. Copy it now: Tailrace keeps only its hash, and cannot show it again.`}
    >
      <DialogBody>
        <div role="group" aria-label="Token" className="grid gap-1.5">
          <p className="font-medium">Token</p>
          <CodeBlock code={created.token} copyLabel="Copy token" />
        </div>
        <div role="group" aria-label="Sign-in link" className="grid gap-1.5">
          <p className="font-medium">Sign-in link</p>
          <CodeBlock code={`${publicUrl}/login?token=${created.token}`} copyLabel="Copy sign-in link" />
          <p className="text-faint text-xs">It holds the token, so send it as you would a password.</p>
        </div>
      </DialogBody>
      <DialogFooter>
        <Button variant="primary" onClick={onClose}>
          Done
        </Button>
      </DialogFooter>
    </Dialog>
  );
}
