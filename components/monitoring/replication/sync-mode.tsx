import type { ReactNode } from 'react';
import { ReadingValue } from '@/components/status/reading-value';
import { Explained } from '@/components/ui/tooltip';
import type { Replica } from '@/lib/model/monitoring/api';
import { SYNC_MODE_LABELS } from '@/lib/model/monitoring/replication-labels';
import { readAbsence } from './replica-readings';

export function SyncModeValue({ replica }: { replica: Replica }): ReactNode {
  if (!replica.syncMode) return <ReadingValue reading={readAbsence(replica)} />;
  const { label, explanation } = SYNC_MODE_LABELS[replica.syncMode];
  return (
    <Explained explanation={explanation} underline={false}>
      {label}
    </Explained>
  );
}
