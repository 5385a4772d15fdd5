import type { ReactNode } from 'react';
import { NotFound } from '@/components/replication/not-found';

export default function ReplicaNotFound(): ReactNode {
  return <NotFound what="Replica" />;
}
