import { Database } from 'lucide-react';
import type { ReactNode } from 'react';
import { Mark } from '@/components/shell/logo';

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

export function FlowIllustration(): ReactNode {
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
