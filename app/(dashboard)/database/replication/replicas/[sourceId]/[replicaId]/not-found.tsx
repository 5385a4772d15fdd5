import type { ReactNode } from 'react';
import { NotFound } from '@/components/shell/not-found';

export default function ReplicaNotFound(): ReactNode {
  return <NotFound what="Replica" />;
}
