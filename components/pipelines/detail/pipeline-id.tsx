import type { ReactNode } from 'react';
import { CopyButton } from '@/components/ui/copy-button';

export function PipelineId({ id }: { id: string }): ReactNode {
  return (
    <span className="flex shrink-0 items-center gap-1">
      ID <span className="font-mono text-xs">{id}</span>
      <CopyButton text={id} label="Copy pipeline ID" className="text-faint size-6 [&_svg]:size-3" />
    </span>
  );
}
