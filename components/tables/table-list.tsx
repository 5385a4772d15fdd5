import type { ReactNode } from 'react';
import { RuleTags } from '@/components/rules/rule-tags';
import { StateBadge } from '@/components/status/state-badge';
import { RelativeTime } from '@/components/status/time';
import { Tag } from '@/components/ui/badge';
import { cn } from '@/components/ui/class-names';
import { Disclosure } from '@/components/ui/details';
import { Cell, HeadCell, Row, Table, TableHead } from '@/components/ui/table';
import { formatBytes, formatCount } from '@/lib/model/format';
import type { PipelineTable } from '@/lib/model/pipelines/api';
import { tableStateLabel } from '@/lib/model/state-labels';
import type { PipelineState } from '@/lib/model/states';
import { tableKey, tableLabel } from '@/lib/model/tables/table-name';
import { detailedTables, repeatedFailures } from './detailed-tables';
import { LastRepair } from './load-status';
import { SelectPage, SelectTable } from './selection/selection-area';
import { areStatesPast } from './table-counts';
import { TableDetails } from './table-details';
import { TableLink } from './table-link';

export interface TableListProps {
  tables: PipelineTable[];
  pipelineState: PipelineState;
  /** A row's buttons. A read-only page has none. */
  actionsFor?: (table: PipelineTable) => ReactNode;
  /** The button, if any, that cures a table's error. */
  cureFor?: (table: PipelineTable) => ReactNode;
}

/** Where the list is too narrow for columns, each figure carries its own label. */
function FigureCell({
  label,
  className,
  children,
}: {
  label: string;
  className?: string;
  children: ReactNode;
}): ReactNode {
  return (
    <Cell
      className={cn(
        'py-0 whitespace-nowrap @4xl:text-right @max-4xl:order-1 @max-4xl:flex-1 @max-4xl:p-0! @max-4xl:text-xs',
        className,
      )}
    >
      <span className="text-faint block @4xl:hidden">{label}</span>
      {children}
    </Cell>
  );
}

function Count({ value }: { value: number }): ReactNode {
  return <span className={value === 0 ? 'text-faint' : undefined}>{formatCount(value)}</span>;
}

interface TableRowsProps extends Omit<TableListProps, 'tables'> {
  table: PipelineTable;
  index: number;
  detailed: boolean;
  /** Shows its failure's summary, with the rest a click away. */
  folded: boolean;
}

function TableRows({ table, index, detailed, folded, pipelineState, actionsFor, cureFor }: TableRowsProps): ReactNode {
  const dimmed = areStatesPast(pipelineState);
  const lastRepair = table.lastRepair && !table.copy && <LastRepair repair={table.lastRepair} />;
  const details = <TableDetails table={table} pipelineState={pipelineState} cure={cureFor?.(table)} />;
  return (
    <tbody
      aria-label={tableLabel(table)}
      className={cn('@max-4xl:block @max-4xl:border-t @max-4xl:first-of-type:border-t-0', dimmed && 'text-faint')}
    >
      <Row className="h-11 flex-wrap items-center gap-x-2 gap-y-0.5 @max-4xl:flex @max-4xl:h-auto @max-4xl:border-0 @max-4xl:px-4 @max-4xl:py-2.5 @max-4xl:after:w-full">
        <Cell className="flex-auto py-1.5 @max-4xl:p-0!">
          <div className="flex items-center gap-3">
            <SelectTable index={index} />
            <div className="min-w-0">
              <div className="flex flex-wrap items-center gap-x-2 gap-y-1">
                <TableLink table={table} />
                {!table.inInitialSync && <Tag>New changes only</Tag>}
                {table.isPaused && table.state !== 'paused' && <Tag>Pause requested</Tag>}
                {table.rules && (
                  <RuleTags rule={{ ...table.rules, as: table.rules.listedAs.length > 0 ? table.rules.as : null }} />
                )}
              </div>
              {lastRepair && <div className="@max-4xl:hidden">{lastRepair}</div>}
            </div>
          </div>
        </Cell>
        <Cell className="py-0 @max-4xl:p-0!">
          {/* A pause holds whatever the pipeline is doing, so it is never a state of the past. */}
          <StateBadge state={tableStateLabel(table)} dimmed={dimmed && table.state !== 'paused'} />
        </Cell>
        <FigureCell label="Size" className="text-faint @max-4xl:hidden">
          {table.sizeBytes === null ? 'Unknown' : formatBytes(table.sizeBytes)}
        </FigureCell>
        <FigureCell label="Inserts">
          <Count value={table.inserts} />
        </FigureCell>
        <FigureCell label="Updates">
          <Count value={table.updates} />
        </FigureCell>
        <FigureCell label="Deletes">
          <Count value={table.deletes} />
        </FigureCell>
        <FigureCell label="Last change">
          {table.lastChangeAt ? (
            <RelativeTime at={table.lastChangeAt} className="inline-block first-letter:uppercase" />
          ) : (
            <span className="text-faint">None yet</span>
          )}
        </FigureCell>
        <Cell className="py-0 last:pr-2 @max-4xl:ml-auto @max-4xl:-mr-2 @max-4xl:p-0!">
          <div className="flex justify-end">{actionsFor?.(table)}</div>
        </Cell>
      </Row>
      {/* Where the list is too narrow for columns, the name's cell has no room for this. */}
      {lastRepair && (
        <tr className="hidden @max-4xl:block">
          <td className="-mt-1 block px-4 pb-2.5">{lastRepair}</td>
        </tr>
      )}
      {detailed && (
        <tr className="@max-4xl:block">
          <td colSpan={8} className="px-4 pb-3 @max-4xl:block">
            {folded ? (
              <Disclosure
                className="-mt-1.5"
                summary={
                  <span className="text-danger line-clamp-1 text-xs font-normal wrap-anywhere">
                    {table.error?.summary}
                  </span>
                }
              >
                {details}
              </Disclosure>
            ) : (
              details
            )}
          </td>
        </tr>
      )}
    </tbody>
  );
}

export function TableList({ tables, ...rest }: TableListProps): ReactNode {
  const [detailed, repeated] = [detailedTables(tables), repeatedFailures(tables)];
  return (
    <Table label="Tables" className="table-fixed @max-4xl:block">
      <TableHead className="@max-4xl:sr-only">
        <HeadCell>
          <div className="flex items-center gap-3">
            <SelectPage className="@max-4xl:hidden" />
            Table
          </div>
        </HeadCell>
        <HeadCell className="w-34">State</HeadCell>
        <HeadCell className="w-22 text-right">Size</HeadCell>
        <HeadCell className="w-[9.5%] text-right">Inserts</HeadCell>
        <HeadCell className="w-[9.5%] text-right">Updates</HeadCell>
        <HeadCell className="w-[9.5%] text-right">Deletes</HeadCell>
        <HeadCell className="w-28 text-right">Last change</HeadCell>
        <HeadCell className={rest.actionsFor ? 'w-35' : 'w-1'}>
          <span className="sr-only">Actions</span>
        </HeadCell>
      </TableHead>
      {tables.map((table, index) => (
        <TableRows
          key={tableKey(table)}
          table={table}
          index={index}
          detailed={detailed.has(table)}
          folded={repeated.has(table)}
          {...rest}
        />
      ))}
    </Table>
  );
}
