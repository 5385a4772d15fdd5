import type { ReactNode } from 'react';

/** What a dialog's action will do. Takes Effects. */
export function EffectList({ children }: { children: ReactNode }): ReactNode {
  return <ul className="space-y-2.5">{children}</ul>;
}

export function Effect({ icon, lead, children }: { icon: ReactNode; lead: string; children: ReactNode }): ReactNode {
  return (
    <li className="flex gap-2.5">
      <span aria-hidden className="text-faint mt-0.75 [&_svg]:size-3.5">
        {icon}
      </span>
      <p className="text-muted min-w-0 wrap-anywhere">
        <span className="text-foreground font-medium">{lead}</span> {children}
      </p>
    </li>
  );
}
