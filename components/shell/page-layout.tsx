import { ChevronRight } from 'lucide-react';
import Link from 'next/link';
import { useId, type ReactNode } from 'react';
import { cn } from '@/components/ui/class-names';

const WIDTHS = { narrow: 'max-w-3xl', wide: 'max-w-320', full: '' };

/** The column that holds a page's header and sections. */
export function Page({ width = 'wide', children }: { width?: keyof typeof WIDTHS; children: ReactNode }): ReactNode {
  return (
    <div className={cn('mx-auto flex w-full flex-col gap-6 px-4 pt-5 pb-16 sm:px-8 sm:pt-8', WIDTHS[width])}>
      {children}
    </div>
  );
}

interface PageHeaderProps {
  title: ReactNode;
  /** The pages above this one. */
  breadcrumbs?: { label: string; href: string }[];
  /** Beside the title. */
  status?: ReactNode;
  description?: ReactNode;
  actions?: ReactNode;
}

export function PageHeader({ title, breadcrumbs, status, description, actions }: PageHeaderProps): ReactNode {
  return (
    <div>
      {breadcrumbs && (
        <nav aria-label="Breadcrumb" className="text-faint mb-1.5 flex items-center gap-1">
          {breadcrumbs.map(({ label, href }) => (
            <span key={href} className="flex min-w-0 items-center gap-1">
              <Link href={href} className="hover:text-foreground truncate rounded-xs">
                {label}
              </Link>
              <ChevronRight aria-hidden className="size-3 shrink-0" />
            </span>
          ))}
        </nav>
      )}
      <div className="flex flex-wrap items-start justify-between gap-x-6 gap-y-3">
        <div className="min-w-0 flex-1 basis-72">
          <div className="flex min-h-8 flex-wrap items-center gap-x-3 gap-y-1">
            <h1 className="min-w-0 text-xl font-medium tracking-tight wrap-anywhere">{title}</h1>
            {status}
          </div>
          {description && <div className="text-faint mt-1">{description}</div>}
        </div>
        {actions && <div className="flex flex-wrap items-center gap-2">{actions}</div>}
      </div>
    </div>
  );
}

interface SectionProps {
  title: ReactNode;
  description?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Section({ title, description, actions, children }: SectionProps): ReactNode {
  const id = useId();
  return (
    <section aria-labelledby={id} className="flex min-w-0 flex-col gap-3">
      <div className="flex flex-wrap items-center justify-between gap-x-4 gap-y-2">
        <div className="min-w-0">
          <h2 id={id} className="text-lg font-medium tracking-tight">
            {title}
          </h2>
          {description && <div className="text-faint">{description}</div>}
        </div>
        {actions && <div className="flex flex-wrap items-center gap-2 max-sm:w-full">{actions}</div>}
      </div>
      {children}
    </section>
  );
}
