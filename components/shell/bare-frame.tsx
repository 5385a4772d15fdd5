import type { ReactNode } from 'react';
import { Tag } from '@/components/ui/badge';
import { Logo } from './logo';
import { ThemeSwitch } from './theme-switch';

/** The frame of a page whose reader may have no account. It has no navigation. */
export function BareFrame({ label, children }: { label?: string; children: ReactNode }): ReactNode {
  return (
    <>
      <header className="bg-surface dark:bg-sunken border-b">
        <div className="mx-auto flex h-12 max-w-320 items-center gap-3 px-4 *:last:ml-auto sm:px-8">
          <Logo />
          {label && <Tag>{label}</Tag>}
          <ThemeSwitch />
        </div>
      </header>
      <main>{children}</main>
    </>
  );
}
