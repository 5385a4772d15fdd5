import type { ReactNode } from 'react';
import { cn } from '@/components/ui/class-names';
import { Link } from '@/components/ui/link';
import { Cell, HeadCell, Row, Table, TableHead } from '@/components/ui/table';
import { Explained } from '@/components/ui/tooltip';

export interface Column<Item> {
  label: string;
  meaning?: string;
  /** A class, for the wide layout. */
  width?: string;
  render: (item: Item) => ReactNode;
}

interface FigureTableProps<Item> {
  label: string;
  /** The first names the item. */
  columns: Column<Item>[];
  items: Item[];
  keyOf: (item: Item) => string;
  action?: (item: Item) => ReactNode;
}

/** Goes inside a Card that is a container. Where columns do not fit, each value carries its own label. */
export function FigureTable<Item>({ label, columns, items, keyOf, action }: FigureTableProps<Item>): ReactNode {
  return (
    <Table label={label} className="table-fixed @max-4xl:block">
      <TableHead className="@max-4xl:hidden">
        {columns.map((column) => (
          <HeadCell key={column.label} className={column.width}>
            {column.meaning ? <Explained explanation={column.meaning}>{column.label}</Explained> : column.label}
          </HeadCell>
        ))}
        {action && (
          <HeadCell className="w-11">
            <span className="sr-only">Actions</span>
          </HeadCell>
        )}
      </TableHead>
      <tbody className="@max-4xl:block">
        {items.map((item) => (
          <Row
            key={keyOf(item)}
            className="has-[a]:hover:bg-sunken relative grid-cols-2 gap-x-3 gap-y-2.5 @max-4xl:grid @max-4xl:px-4 @max-4xl:py-3 @max-4xl:*:min-w-0 @max-4xl:*:p-0! @max-4xl:first:border-0 @xl:grid-cols-3 @2xl:grid-cols-5 [&_:is(button,time)]:relative"
          >
            {columns.map((column, index) => (
              <Cell key={column.label} className={cn(index === 0 && 'col-span-full @max-4xl:mr-8')}>
                {index > 0 && <span className="text-faint block text-xs @4xl:hidden">{column.label}</span>}
                {column.render(item)}
              </Cell>
            ))}
            {action && <Cell className="top-2 right-2 pl-0 last:pr-2 @max-4xl:absolute">{action(item)}</Cell>}
          </Row>
        ))}
      </tbody>
    </Table>
  );
}

interface RowNameProps {
  href: string;
  name: string;
  /** The name is an identifier. */
  mono?: boolean;
  /** What is known of it. Blanks are left out. */
  facts: (string | null | undefined | false)[];
}

/** A row's first cell. Its link covers the row. */
export function RowName({ href, name, mono, facts }: RowNameProps): ReactNode {
  return (
    <>
      <Link
        href={href}
        className={cn(
          'block rounded-xs font-medium wrap-anywhere after:absolute after:inset-0',
          mono && 'font-mono text-[0.78125rem]',
        )}
      >
        {name}
      </Link>
      <p className="text-faint truncate text-xs">{facts.filter(Boolean).join(' · ')}</p>
    </>
  );
}
