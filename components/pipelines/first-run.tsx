'use client';

import { Check, Plug, Plus } from 'lucide-react';
import type { ReactNode } from 'react';
import { NEW_PIPELINE_PATH } from '@/components/pipeline/paths';
import { TrySampleButton } from '@/components/sample/try-sample-button';
import { ButtonLink } from '@/components/ui/button';
import { Card } from '@/components/ui/card';
import { cn } from '@/components/ui/class-names';
import { useRoleReason } from '@/lib/client/actor';
import type { Source } from '@/lib/model/api/source';
import { formatCountOf } from '@/lib/model/format';
import { FlowIllustration } from './flow-illustration';

const STEPS = [
  { title: 'Connect the source', text: 'Paste a Postgres connection string. Tailrace installs nothing there.' },
  { title: 'Create a pipeline', text: 'Choose tables and a destination. Checks run before anything is written.' },
  { title: 'Watch it flow', text: 'Existing rows are copied, then every change follows, with lag and WAL in view.' },
];

/** The page before there is a pipeline, with or without a source. */
export function FirstRun({ sources }: { sources: Source[] }): ReactNode {
  const needsAdmin = useRoleReason('admin');
  const [source] = sources;
  const only = sources.length === 1 ? source : undefined;
  const stepsDone = source ? 1 : 0;
  return (
    <Card>
      <div className="flex flex-col items-center px-6 py-12 text-center sm:py-18">
        <FlowIllustration />
        <h2 className="mt-7 text-xl font-medium tracking-tight">
          {source ? 'Create your first pipeline' : 'Replicate your first database'}
        </h2>
        <p className="text-muted mt-1.5 max-w-md text-base text-balance wrap-anywhere">
          {source
            ? `You have added ${only?.name ?? formatCountOf(sources.length, 'source')}. Now choose which tables to replicate, and where to.`
            : 'A pipeline copies Postgres tables to another database, then keeps them in step as they change.'}
        </p>
        <div className="mt-6 flex justify-center gap-2 max-sm:w-full max-sm:flex-col">
          {source ? (
            <ButtonLink
              variant="primary"
              icon={<Plus />}
              disabledReason={needsAdmin}
              href={only ? `${NEW_PIPELINE_PATH}?source=${only.id}` : NEW_PIPELINE_PATH}
            >
              New pipeline
            </ButtonLink>
          ) : (
            <ButtonLink variant="primary" icon={<Plug />} disabledReason={needsAdmin} href="/database/sources?new=1">
              Connect a database
            </ButtonLink>
          )}
          <TrySampleButton />
        </div>
        <p className="text-faint mt-3 text-xs text-balance">
          The sample is a small shop on private Postgres servers, with live writes. One click removes it.
        </p>
      </div>
      <ol className="bg-sunken grid border-t max-md:divide-y md:grid-cols-3 md:divide-x">
        {STEPS.map(({ title, text }, index) => (
          <li key={title} aria-current={index === stepsDone ? 'step' : undefined} className="flex gap-3 p-5">
            <span
              className={cn(
                'border-line-strong bg-surface text-faint grid size-5 shrink-0 place-items-center rounded-full border text-[0.6875rem] font-medium',
                index === stepsDone && 'border-accent-line bg-accent-soft text-accent',
              )}
            >
              {index < stepsDone ? <Check role="img" aria-label="Done" className="size-3" /> : index + 1}
            </span>
            <div>
              <p className="font-medium">{title}</p>
              <p className="text-faint mt-0.5">{text}</p>
            </div>
          </li>
        ))}
      </ol>
    </Card>
  );
}
