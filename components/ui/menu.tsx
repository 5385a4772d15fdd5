'use client';

import { DropdownMenu as Primitive } from 'radix-ui';
import type { ReactElement, ReactNode } from 'react';
import { cn } from './class-names';
import { Link } from './link';

export const MENU_STYLES =
  'animate-appear border-line-strong bg-overlay shadow-overlay z-50 max-w-[calc(100vw-1rem)] rounded-lg border p-1 outline-none';
export const MENU_ITEM_STYLES =
  'data-highlighted:bg-hover aria-disabled:text-faint [&_svg]:text-faint flex min-h-7.5 cursor-pointer items-center gap-2 rounded-md px-2 py-1 text-sm outline-none select-none aria-disabled:cursor-not-allowed [&_svg]:size-3.5 [&_svg]:shrink-0';

export function Menu({ trigger, children }: { trigger: ReactElement; children: ReactNode }): ReactNode {
  return (
    <Primitive.Root modal={false}>
      <Primitive.Trigger asChild>{trigger}</Primitive.Trigger>
      <Primitive.Portal>
        <Primitive.Content align="end" sideOffset={4} collisionPadding={8} className={cn(MENU_STYLES, 'min-w-48')}>
          {children}
        </Primitive.Content>
      </Primitive.Portal>
    </Primitive.Root>
  );
}

interface MenuItemProps {
  icon?: ReactNode;
  onSelect?: () => void;
  /** Disables the item, and is shown under its label. */
  disabledReason?: string | null;
  danger?: boolean;
  children: ReactNode;
}

export function MenuItem({ icon, onSelect, disabledReason, danger, children }: MenuItemProps): ReactNode {
  return (
    <Primitive.Item
      // Not `disabled`, which would hide the item and its reason from the arrow keys.
      aria-disabled={disabledReason ? true : undefined}
      onSelect={disabledReason ? (event) => event.preventDefault() : onSelect}
      className={cn(
        MENU_ITEM_STYLES,
        'items-start [&_svg]:mt-1',
        danger && !disabledReason && 'text-danger [&_svg]:text-danger',
      )}
    >
      {icon}
      <span className="py-px">
        {children}
        {disabledReason && <span className="block max-w-52 text-xs"> {disabledReason}</span>}
      </span>
    </Primitive.Item>
  );
}

export function MenuLink(props: Omit<MenuItemProps, 'onSelect' | 'danger'> & { href: string }): ReactNode {
  const { icon, href, disabledReason, children } = props;
  if (disabledReason) return <MenuItem {...{ icon, disabledReason }}>{children}</MenuItem>;
  return (
    <Primitive.Item asChild className={MENU_ITEM_STYLES}>
      <Link href={href}>
        {icon}
        {children}
      </Link>
    </Primitive.Item>
  );
}

export function MenuSeparator(): ReactNode {
  return <Primitive.Separator className="bg-line -mx-1 my-1 h-px" />;
}
