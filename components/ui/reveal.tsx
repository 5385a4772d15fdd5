'use client';

import { useEffect, useRef, type ReactNode } from 'react';

/** Shows an outcome while there is one, and scrolls each new one into view, since it may lie below the fold. */
export function Reveal({ of, children }: { of: unknown; children: ReactNode }): ReactNode {
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => {
    box.current?.scrollIntoView({ block: 'nearest' });
  }, [of]);
  if (!of) return null;
  return (
    <div ref={box} className="grid scroll-my-20 gap-3">
      {children}
    </div>
  );
}
