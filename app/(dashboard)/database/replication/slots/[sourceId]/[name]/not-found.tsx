import type { ReactNode } from 'react';
import { NotFound } from '@/components/shell/dead-end';

export default function SlotNotFound(): ReactNode {
  return <NotFound what="Slot" />;
}
