import type { ReactNode } from 'react';
import { NotFound } from '@/components/shell/dead-end';

export default function PipelineNotFound(): ReactNode {
  return <NotFound what="Pipeline" />;
}
