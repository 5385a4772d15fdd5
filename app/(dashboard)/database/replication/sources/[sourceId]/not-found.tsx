import type { ReactNode } from 'react';
import { NotFound } from '@/components/shell/not-found';

export default function SourceNotFound(): ReactNode {
  return <NotFound what="Source" />;
}
