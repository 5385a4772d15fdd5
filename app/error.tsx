'use client';

import type { ReactNode } from 'react';
import { PageFailure, type PageFailureProps } from '@/components/shell/page-failure';

export default function ErrorPage({ error }: PageFailureProps): ReactNode {
  return (
    <main>
      <PageFailure error={error} />
    </main>
  );
}
