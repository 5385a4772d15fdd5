import type { ReactNode } from 'react';
import { NotFound } from '@/components/shell/dead-end';

export default function SourceNotFound(): ReactNode {
  return <NotFound what="Source" />;
}
