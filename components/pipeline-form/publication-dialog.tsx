'use client';

import { zodResolver } from '@hookform/resolvers/zod';
import { useQuery } from '@tanstack/react-query';
import { useMemo, type ReactNode } from 'react';
import { Controller, useForm } from 'react-hook-form';
import { Button } from '@/components/ui/button';
import { Code } from '@/components/ui/code';
import { Dialog, DialogBody, DialogFooter } from '@/components/ui/dialog';
import { Field } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { Input } from '@/components/ui/input';
import { ErrorNotice } from '@/components/ui/notice';
import { Reveal } from '@/components/ui/reveal';
import { Skeleton } from '@/components/ui/skeleton';
import { createPublication } from '@/lib/client/actions';
import { sourceTablesQuery } from '@/lib/client/queries';
import { useAction, useIsActing } from '@/lib/client/use-action';
import { createPublicationSchema, type CreatePublicationRequest } from '@/lib/model/api/requests';
import type { Publication } from '@/lib/model/api/source';
import { Refusal } from './check-list';
import { TablePicker } from './table-picker';

interface PublicationFormProps {
  sourceId: string;
  takenNames: string[];
  onCreated: (publication: Publication) => void;
  onClose: () => void;
}

function freeName(taken: string[]): string {
  let name = 'tailrace';
  for (let number = 2; taken.includes(name); number++) name = `tailrace_${number}`;
  return name;
}

function PublicationForm({ sourceId, takenNames, onCreated, onClose }: PublicationFormProps): ReactNode {
  const { data, error, isPending, refetch } = useQuery(sourceTablesQuery(sourceId));
  const tables = useMemo(
    () => data?.map((table) => ({ ...table, obstacle: table.hasReplicaIdentity ? undefined : 'No replica identity' })),
    [data],
  );
  const form = useForm<CreatePublicationRequest>({
    resolver: zodResolver(createPublicationSchema),
    defaultValues: { name: freeName(takenNames), tables: [] },
  });
  const create = useAction((request: CreatePublicationRequest) => createPublication(sourceId, request), {
    onSuccess(publication) {
      onCreated(publication);
      onClose();
    },
  });
  return (
    <Form onSubmit={form.handleSubmit((request) => create.mutate(request))}>
      <DialogBody>
        <Field label="Publication name" error={form.formState.errors.name?.message}>
          <Input className="font-mono" autoComplete="off" spellCheck={false} {...form.register('name')} />
        </Field>
        {isPending && <Skeleton className="h-64" />}
        {error && (
          <ErrorNotice
            error={error}
            action={
              <Button size="sm" onClick={() => void refetch()}>
                Try again
              </Button>
            }
          />
        )}
        {tables && (
          <Controller
            control={form.control}
            name="tables"
            render={({ field, fieldState }) => (
              <TablePicker
                label="Tables to publish"
                tables={tables}
                selected={field.value}
                onChange={field.onChange}
                error={fieldState.error?.message}
              />
            )}
          />
        )}
        {tables?.some(({ obstacle }) => obstacle) && (
          <p className="text-faint text-xs leading-4.5">
            Publishing a table that has no replica identity would make your application’s updates and deletes fail. Give
            it a primary key, or run <Code>ALTER TABLE … REPLICA IDENTITY FULL</Code>.
          </p>
        )}
        <Reveal of={create.error}>{create.error && <Refusal error={create.error} />}</Reveal>
      </DialogBody>
      <DialogFooter>
        <Button disabledReason={create.isPending ? 'The request has been sent.' : null} onClick={onClose}>
          Cancel
        </Button>
        <Button type="submit" variant="primary" loading={create.isPending}>
          Create publication
        </Button>
      </DialogFooter>
    </Form>
  );
}

export function PublicationDialog({ open, ...props }: PublicationFormProps & { open: boolean }): ReactNode {
  const isActing = useIsActing();
  return (
    <Dialog
      open={open}
      onOpenChange={() => isActing || props.onClose()}
      size="lg"
      title="Create a publication"
      description="It is made on the source now, and publishes every change to these tables."
    >
      <PublicationForm {...props} />
    </Dialog>
  );
}
