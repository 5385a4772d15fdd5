import type { ReactNode } from 'react';
import { NotFound } from '@/components/shell/not-found';

export default function SlotNotFound(): ReactNode {
  return <NotFound what="Slot" />;
}
