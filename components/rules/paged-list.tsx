'use client';

import { useState, type ReactNode } from 'react';
import { Card } from '@/components/ui/card';
import { SearchInput } from '@/components/ui/input';
import { Pagination } from '@/components/ui/pagination';
import { matchesSearch } from '@/lib/model/search-terms';

interface PagedListProps<Item> {
  /** In the plural, such as "tables". */
  noun: string;
  items: Item[];
  nameOf: (item: Item) => string;
  pageSize: number;
  /** Beside the search. */
  controls?: ReactNode;
  className?: string;
  children: (shown: Item[]) => ReactNode;
}

/** A list that is all in the browser, and may have thousands of items. A short one gets no search and no pages. */
export function PagedList<Item>(props: PagedListProps<Item>): ReactNode {
  const { noun, items, nameOf, pageSize, controls, className, children } = props;
  const [search, setSearch] = useState('');
  const [wantedPage, setPage] = useState(1);
  const matching = items.filter((item) => matchesSearch(nameOf(item), search.trim()));
  const page = Math.max(1, Math.min(wantedPage, Math.ceil(matching.length / pageSize)));
  const isSearchable = items.length > pageSize || search !== '';
  return (
    <Card className={className}>
      {(isSearchable || controls) && (
        <div
          className="bg-sunken flex flex-wrap items-center gap-2 border-b p-2"
          onKeyDown={(event) => {
            // Enter after a search must not submit the form.
            if (event.key === 'Enter' && event.target instanceof HTMLInputElement) event.preventDefault();
          }}
        >
          {isSearchable && (
            <SearchInput
              label={`Search ${noun}`}
              className="flex-1 basis-40"
              value={search}
              onValueChange={(typed) => {
                setSearch(typed);
                setPage(1);
              }}
            />
          )}
          {controls}
        </div>
      )}
      {matching.length > 0 ? (
        children(matching.slice((page - 1) * pageSize, page * pageSize))
      ) : (
        <p className="text-faint px-3 py-5 text-center">
          {items.length > 0 ? `No ${noun} have that in their names.` : `There are no such ${noun}.`}
        </p>
      )}
      <Pagination page={page} pageSize={pageSize} total={matching.length} onPageChange={setPage} />
    </Card>
  );
}
