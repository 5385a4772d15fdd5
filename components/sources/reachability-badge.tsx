import type { ReactNode } from 'react';
import { StateBadge } from '@/components/status/state-badge';
import type { Source } from '@/lib/model/sources/api';
import type { StateLabel } from '@/lib/model/state-labels';

const REACHABLE: StateLabel = { label: 'Reachable', tone: 'ok', explanation: 'It answered the latest reading.' };
const UNREACHABLE: StateLabel = {
  label: 'Unreachable',
  tone: 'danger',
  explanation: 'The latest reading failed. Tailrace keeps trying.',
};
const UNREAD: StateLabel = { label: 'Unknown', tone: 'neutral', explanation: 'It has not been read yet.' };

export function ReachabilityBadge({ source: { reachable } }: { source: Source }): ReactNode {
  return <StateBadge state={reachable === null ? UNREAD : reachable ? REACHABLE : UNREACHABLE} />;
}
