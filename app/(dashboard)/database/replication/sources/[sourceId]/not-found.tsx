import type { ReactNode } from 'react';
import { NotFound } from '@/components/replication/not-found';

export default function SourceNotFound(): ReactNode {
  return <NotFound what="Source" />;
}
