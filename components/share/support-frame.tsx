import type { ReactNode } from 'react';
import { Logo } from '@/components/shell/logo';
import { ThemeSwitch } from '@/components/shell/theme-switch';
import { Tag } from '@/components/ui/badge';

/** Has no navigation: its reader has no account. */
export function SupportFrame({ children }: { children: ReactNode }): ReactNode {
  return (
    <>
      <header className="bg-surface dark:bg-sunken border-b">
        <div className="mx-auto flex h-12 max-w-320 items-center gap-3 px-4 sm:px-8">
          <Logo />
          <Tag className="mr-auto">Read-only support view</Tag>
          <ThemeSwitch />
        </div>
      </header>
      <main>{children}</main>
    </>
  );
}
