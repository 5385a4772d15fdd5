import type { ReactNode } from 'react';
import { NotFound } from '@/components/shell/not-found';

export default function PipelineNotFound(): ReactNode {
  return <NotFound what="Pipeline" />;
}
