import type { ReactNode } from 'react';

/** A page's one home for notices. It takes no room while there are none. */
export function NoticeArea({ children }: { children: ReactNode }): ReactNode {
  return (
    <section aria-label="Needs attention" className="flex flex-col gap-2 empty:hidden">
      {children}
    </section>
  );
}
