'use client';

import { ChevronLeft, ChevronRight } from 'lucide-react';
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
  const last = Math.min(page * pageSize, total);
  const first = Math.min((page - 1) * pageSize + 1, last);
  return (
    <CardFooter className="py-2">
      <p role="status" className="text-faint mr-auto text-xs">
        {first.toLocaleString('en-US')}–{last.toLocaleString('en-US')} of {total.toLocaleString('en-US')}
      </p>
      <IconButton
        label="Previous page"
        variant="default"
        size="sm"
        icon={<ChevronLeft />}
        disabledReason={page <= 1 ? 'This is the first page.' : null}
        onClick={() => {
          onPageChange(page - 1);
        }}
      />
      <IconButton
        label="Next page"
        variant="default"
        size="sm"
        icon={<ChevronRight />}
        disabledReason={last === total ? 'This is the last page.' : null}
        onClick={() => {
          onPageChange(page + 1);
        }}
      />
    </CardFooter>
  );
}
