'use client';

import { Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { Section } from '@/components/shell/page-layout';
import { Button, DownloadLink } from '@/components/ui/button';
import { CodeBlock } from '@/components/ui/code';
import { useRoleReason } from '@/lib/client/actor';

export function ExportSection({ publicUrl }: { publicUrl: string }): ReactNode {
  const needsAdmin = useRoleReason('admin');
  const look = { icon: <Download />, children: 'Download configuration' };
  return (
    <Section
      title="Configuration as code"
      description="Sources, pipelines, channels and thresholds as YAML, with no secrets."
      actions={
        needsAdmin ? <Button disabledReason={needsAdmin} {...look} /> : <DownloadLink href="/api/v1/config" {...look} />
      }
    >
      <CodeBlock
        code={[
          `export TAILRACE_URL=${publicUrl} TAILRACE_TOKEN=$TOKEN`,
          'tailrace export > tailrace.yaml',
          'tailrace plan tailrace.yaml',
        ].join('\n')}
        copyLabel="Copy commands"
      />
    </Section>
  );
}
