import { Database, Plug } from 'lucide-react';
import type { ReactNode } from 'react';
import { TrySampleButton } from '@/components/sample/sample-status';
import { Mark } from '@/components/shell/logo';
import { SOURCES_PATH } from '@/components/shell/paths';
import { ButtonLink } from '@/components/ui/button';
import { Card } from '@/components/ui/card';
import { cn } from '@/components/ui/class-names';
import { useRoleReason } from '@/lib/client/actor';

function End({ label }: { label: string }): ReactNode {
  return (
    <div className="border-line-strong bg-surface relative grid size-12 shrink-0 place-items-center rounded-xl border">
      <Database className="text-faint size-5" strokeWidth={1.5} />
      <span className="text-faint absolute top-full mt-2 font-mono text-[0.6875rem] tracking-wider uppercase">
        {label}
      </span>
    </div>
  );
}

function Channel(): ReactNode {
  return (
    <svg
      className="text-chart-1 h-6 w-12 sm:w-28"
      fill="none"
      stroke="currentColor"
      strokeLinecap="round"
      strokeWidth={1.5}
    >
      <line x1="18%" x2="82%" y1="6" y2="6" strokeDasharray="10 8" opacity={0.3} />
      <line x1="8%" x2="92%" y1="12" y2="12" strokeDasharray="22 7" opacity={0.8} />
      <line x1="24%" x2="76%" y1="18" y2="18" strokeDasharray="14 9" opacity={0.3} />
    </svg>
  );
}

function FlowIllustration(): ReactNode {
  return (
    <div aria-hidden className="flex items-center pb-6">
      <End label="Source" />
      <Channel />
      <Mark className="size-14" />
      <Channel />
      <End label="Destination" />
    </div>
  );
}

const STEPS = [
  { title: 'Connect the source', text: 'Paste a Postgres connection string. Tailrace installs nothing there.' },
  { title: 'Create a pipeline', text: 'Choose tables and a destination. Checks run before anything is written.' },
  { title: 'Watch it flow', text: 'Existing rows are copied, then every change follows, with lag and WAL in view.' },
];

/** The page before there is a source. */
export function FirstRun(): ReactNode {
  const needsAdmin = useRoleReason('admin');
  return (
    <Card>
      <div className="flex flex-col items-center px-6 py-12 text-center sm:py-18">
        <FlowIllustration />
        <h2 className="mt-7 text-xl font-medium tracking-tight">Replicate your first database</h2>
        <p className="text-muted mt-1.5 max-w-md text-base text-balance wrap-anywhere">
          A pipeline copies Postgres tables to another database, then keeps them in step as they change. Read replicas
          and other slots appear as soon as a source is connected.
        </p>
        <div className="mt-6 flex justify-center gap-2 max-sm:w-full max-sm:flex-col">
          <ButtonLink variant="primary" icon={<Plug />} disabledReason={needsAdmin} href={`${SOURCES_PATH}?new=1`}>
            Connect a database
          </ButtonLink>
          <TrySampleButton />
        </div>
        <p className="text-faint mt-3 text-xs text-balance">
          The sample is a small shop on private Postgres servers, with live writes. You can remove it at any time.
        </p>
      </div>
      <ol className="bg-sunken grid border-t max-md:divide-y md:grid-cols-3 md:divide-x">
        {STEPS.map(({ title, text }, index) => (
          <li key={title} aria-current={index === 0 ? 'step' : undefined} className="flex gap-3 p-5">
            <span
              className={cn(
                'border-line-strong bg-surface text-faint grid size-5 shrink-0 place-items-center rounded-full border text-[0.6875rem] font-medium',
                index === 0 && 'border-accent-line bg-accent-soft text-accent',
              )}
            >
              {index + 1}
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
