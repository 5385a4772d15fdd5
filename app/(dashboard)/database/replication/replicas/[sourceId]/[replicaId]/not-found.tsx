import type { ReactNode } from 'react';
import { NotFound } from '@/components/shell/dead-end';

export default function ReplicaNotFound(): ReactNode {
  return <NotFound what="Replica" />;
}
