import { ChevronRight } from 'lucide-react';
import { Fragment, useId, type ReactNode } from 'react';
import { ReadAtContext } from '@/components/status/clock';
import { cn } from '@/components/ui/class-names';
import { Link } from '@/components/ui/link';

const WIDTHS = { narrow: 'max-w-3xl', wide: 'max-w-320' };

interface PageProps {
  width?: keyof typeof WIDTHS;
  /** When its figures were last read, so that ages go on growing if the next reading does not come. */
  readAtMs?: number;
  children: ReactNode;
}

/** The column that holds a page's header and sections. */
export function Page({ width = 'wide', readAtMs = 0, children }: PageProps): ReactNode {
  return (
    <div className={cn('mx-auto flex w-full flex-col gap-6 px-4 pt-5 pb-16 sm:px-8 sm:pt-8', WIDTHS[width])}>
      <ReadAtContext value={readAtMs}>{children}</ReadAtContext>
    </div>
  );
}

interface Crumb {
  label: string;
  href: string;
}

interface PageHeaderProps {
  title: ReactNode;
  /** The pages above this one. */
  breadcrumbs?: Crumb[];
  /** Beside the title. */
  status?: ReactNode;
  description?: ReactNode;
  actions?: ReactNode;
}

function Breadcrumbs({ pages }: { pages: Crumb[] }): ReactNode {
  return (
    <nav aria-label="Breadcrumb" className="text-faint mb-1.5 flex items-center gap-1.5">
      Database
      {pages.map(({ label, href }, index) => (
        <Fragment key={href}>
          <ChevronRight aria-hidden className="size-3 shrink-0" />
          <Link href={href} className={cn('hover:text-foreground rounded-xs', index > 0 && 'truncate')}>
            {label}
          </Link>
        </Fragment>
      ))}
    </nav>
  );
}

/** The actions stand beside the title where there is room, and below the description where there is not. */
export function PageHeader({ title, breadcrumbs, status, description, actions }: PageHeaderProps): ReactNode {
  return (
    <div className="@container">
      {breadcrumbs && <Breadcrumbs pages={breadcrumbs} />}
      <div className="grid grid-cols-1 items-start gap-y-0.5 @2xl:grid-cols-[minmax(0,1fr)_auto]">
        <div className="py-0.5 text-xl">
          <h1 className="mr-1.5 inline font-medium tracking-tight wrap-anywhere">{title}</h1>{' '}
          {status && <span className="inline-flex h-7 items-center align-top text-sm">{status}</span>}
        </div>
        {description && <div className="text-faint col-span-full">{description}</div>}
        {actions && (
          <div className="flex flex-wrap items-center gap-2 empty:hidden @max-2xl:mt-2.5 @2xl:col-start-2 @2xl:row-start-1 @2xl:ml-6">
            {actions}
          </div>
        )}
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
    <section aria-labelledby={id} className="flex min-w-0 flex-col gap-3 not-first:mt-2">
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

/** A page's one home for notices. It takes no room while there are none. */
export function NoticeArea({ children }: { children: ReactNode }): ReactNode {
  return (
    <section aria-label="Needs attention" className="flex flex-col gap-2 empty:hidden">
      {children}
    </section>
  );
}
