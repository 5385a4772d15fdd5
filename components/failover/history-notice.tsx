import type { ReactNode } from 'react';
import { Notice } from '@/components/ui/notice';
import type { SourceHistory } from '@/lib/model/failover/api';

const SAVE_FIRST = 'The destination may hold their only copy, so save what you need from it first.';

const WARNINGS = {
  lacks_commits: {
    tone: 'danger',
    title: 'The destination has commits that the source lacks',
    text: `The source lost them in a failover or a restore. The repair removes or overwrites what they wrote. ${SAVE_FIRST}`,
  },
  lacks_wal: {
    tone: 'warning',
    title: 'The destination may have commits that the source lacks',
    text: `A failover or a restore lost some of the WAL that the pipeline had read. The repair removes or overwrites what any commits in it wrote. ${SAVE_FIRST}`,
  },
  former_primary: {
    tone: 'danger',
    title: 'The source is a former primary',
    text: 'Another server was promoted in its place, and the destination has been fed from that one. A repair from here would undo everything since that failover. Unless the other server is gone for good, cancel and point the source at it.',
  },
  other_server: {
    tone: 'danger',
    title: 'The source is not the server that fed the destination',
    text: 'Its system identifier differs, as after a major upgrade or a change of address. The repair makes the destination equal to this server, so check that it is the right one.',
  },
  unknown: {
    tone: 'warning',
    title: 'It is not known whether the destination has commits that the source lacks',
    text: 'It can after a failover or a restore, and the repair would then remove or overwrite what they wrote.',
  },
} as const;

/** What a repair would cost, where the source's history is not the one that the destination was fed from. */
export function HistoryNotice({ history, copies }: { history: SourceHistory; copies?: boolean }): ReactNode {
  const { verdict, reason } = history;
  if (verdict === 'continues') return null;
  const { tone, title, text } = WARNINGS[verdict];
  return (
    <Notice role="alert" tone={tone} title={title}>
      {reason && <p>{reason}</p>}
      <p>{copies ? text.replace('repair', 'copy') : text}</p>
    </Notice>
  );
}
