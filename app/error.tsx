'use client';

import type { ReactNode } from 'react';
import { BareFrame } from '@/components/shell/bare-frame';
import { PageFailure, type PageFailureProps } from '@/components/shell/page-failure';

export default function ErrorPage({ error }: PageFailureProps): ReactNode {
  return (
    <BareFrame>
      <PageFailure error={error} />
    </BareFrame>
  );
}
