import type { ReactNode } from 'react';
import { Explained } from '@/components/ui/tooltip';

export const TERMS = {
  WAL: 'The write-ahead log, where Postgres records each change before making it. Every kind of replication reads it.',
  LSN: 'A log sequence number: a position in the WAL. Lag in bytes is the distance between two of them.',
  publication:
    'A named set of tables, and of the kinds of change to send from them. A consumer chooses one when it connects.',
  slot: 'A consumer’s bookmark in the WAL. The source keeps all WAL after it on disk, even while the consumer is away.',
};

/** A word of Postgres's, with its meaning at hand. */
export function Term({ name }: { name: keyof typeof TERMS }): ReactNode {
  return <Explained explanation={TERMS[name]}>{name}</Explained>;
}
