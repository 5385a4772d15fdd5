'use client';

import { LogOut, Menu, UserRound, X } from 'lucide-react';
import { usePathname } from 'next/navigation';
import { Dialog } from 'radix-ui';
import { useState, type ReactNode } from 'react';
import { toastFailure } from '@/components/actions/toast-failure';
import { Tag } from '@/components/ui/badge';
import { Button, IconButton } from '@/components/ui/button';
import { Link } from '@/components/ui/link';
import { signOut } from '@/lib/client/access';
import { useActor } from '@/lib/client/actor';
import { useAction } from '@/lib/client/use-action';
import { ROLE_LABELS } from '@/lib/model/access/roles';
import { SIGN_IN_PATH } from '@/lib/model/access/sign-in';
import { Logo } from './logo';
import { navigationFor } from './pages';
import { PIPELINES_PATH } from './paths';
import { ThemeSwitch } from './theme-switch';

function SignOutButton(): ReactNode {
  const action = useAction(signOut, {
    leavesPage: true,
    // A full page load, so that nothing that was read stays in memory.
    onSuccess: () => {
      window.location.assign(SIGN_IN_PATH);
    },
    onError: (error) => toastFailure('sign out', error),
  });
  return (
    <Button
      variant="ghost"
      className="px-2 font-normal"
      icon={<LogOut />}
      loading={action.isPending}
      onClick={() => {
        action.mutate();
      }}
    >
      Sign out
    </Button>
  );
}

function SignedInAs(): ReactNode {
  const actor = useActor();
  if (!actor) return null;
  return (
    <p className="text-muted flex items-center gap-1.5 pr-2 pb-2.5 pl-4.25">
      <UserRound aria-hidden className="size-3.5 shrink-0" />
      <span className="mr-auto truncate" title={actor.name}>
        <span className="sr-only">Signed in as </span>
        {actor.name}
      </span>
      <Tag>{ROLE_LABELS[actor.role].label}</Tag>
    </p>
  );
}

/** What the sidebar holds, and on a narrow screen the drawer. `children` go above the links. */
export function Navigation({ onNavigate, children }: { onNavigate?: () => void; children?: ReactNode }): ReactNode {
  const pathname = usePathname();
  const actor = useActor();
  return (
    <>
      <div className="flex h-14 shrink-0 items-center px-4">
        <Link href={PIPELINES_PATH} onClick={onNavigate} className="flex rounded-sm">
          <Logo />
        </Link>
      </div>
      {children}
      <nav aria-label="Main" className="flex-1 space-y-5 overflow-y-auto px-2 py-3">
        {navigationFor(actor).map(({ title, links }) => (
          <div key={title}>
            <p className="text-faint mb-1.5 px-2.5 font-mono text-[0.6875rem] tracking-wider uppercase">{title}</p>
            <ul aria-label={title} className="space-y-px">
              {links.map(({ label, href, Icon }) => (
                <li key={href}>
                  <Link
                    href={href}
                    onClick={onNavigate}
                    aria-current={pathname.startsWith(href) ? 'page' : undefined}
                    className="text-muted hover:text-foreground hover:bg-hover/60 aria-[current]:bg-hover aria-[current]:text-foreground flex h-8 items-center gap-2.5 rounded-md px-2.5 aria-[current]:font-medium"
                  >
                    <Icon aria-hidden className="size-4 opacity-75" strokeWidth={1.75} />
                    {label}
                  </Link>
                </li>
              ))}
            </ul>
          </div>
        ))}
      </nav>
      <SignedInAs />
      <div className="flex items-center justify-between border-t p-2">
        <SignOutButton />
        <ThemeSwitch />
      </div>
    </>
  );
}

export function NavigationDrawer(): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <Dialog.Root open={open} onOpenChange={setOpen}>
      <Dialog.Trigger asChild>
        <IconButton label="Open navigation" tooltip="" size="lg" icon={<Menu />} className="[&_svg]:size-4.5" />
      </Dialog.Trigger>
      <Dialog.Portal>
        <Dialog.Overlay className="bg-scrim fixed inset-0 z-40" />
        <Dialog.Content
          aria-describedby={undefined}
          className="bg-surface shadow-overlay fixed inset-y-0 left-0 z-40 flex w-68 flex-col border-r outline-none"
        >
          <Dialog.Title className="sr-only">Navigation</Dialog.Title>
          <Dialog.Close asChild>
            <IconButton label="Close navigation" tooltip="" icon={<X />} className="absolute top-3 right-2" />
          </Dialog.Close>
          <Navigation
            onNavigate={() => {
              setOpen(false);
            }}
          />
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
