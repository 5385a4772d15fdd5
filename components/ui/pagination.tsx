'use client';

import { ChevronLeft, ChevronRight, ChevronsLeft, ChevronsRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { IconButton } from './button';
import { CardFooter } from './card';

interface PaginationProps {
  /** From 1. */
  page: number;
  pageSize: number;
  total: number;
  onPageChange: (page: number) => void;
}

/** The foot of a Card that holds a long list. It shows nothing while one page is enough. */
export function Pagination({ page, pageSize, total, onPageChange }: PaginationProps): ReactNode {
  if (total <= pageSize) return null;
  const pageCount = Math.ceil(total / pageSize);
  const last = Math.min(page * pageSize, total);
  const first = Math.min((page - 1) * pageSize + 1, last);
  const atStart = page <= 1 ? 'This is the first page.' : null;
  const atEnd = page >= pageCount ? 'This is the last page.' : null;
  const moves = [
    { label: 'First page', icon: <ChevronsLeft />, to: 1, disabledReason: atStart },
    { label: 'Previous page', icon: <ChevronLeft />, to: page - 1, disabledReason: atStart },
    { label: 'Next page', icon: <ChevronRight />, to: page + 1, disabledReason: atEnd },
    { label: 'Last page', icon: <ChevronsRight />, to: pageCount, disabledReason: atEnd },
  ];
  return (
    <CardFooter className="gap-1.5 py-2">
      <p role="status" className="text-faint mr-auto text-xs">
        {first.toLocaleString('en-US')}–{last.toLocaleString('en-US')} of {total.toLocaleString('en-US')}
      </p>
      {(pageCount > 2 ? moves : moves.slice(1, -1)).map(({ to, ...move }) => (
        <IconButton key={move.label} variant="default" size="sm" onClick={() => onPageChange(to)} {...move} />
      ))}
    </CardFooter>
  );
}
