import { Sparkles } from 'lucide-react';
import type { ReactNode } from 'react';
import { Tag } from '@/components/ui/badge';
import { Button } from '@/components/ui/button';
import { Code } from '@/components/ui/code';
import { ChoiceGroup } from '@/components/ui/field';
import { Select, type SelectOption } from '@/components/ui/select';
import { formatCountOf } from '@/lib/model/format';
import type { PreviewedTable } from '@/lib/model/rules/api';
import { tableLabel } from '@/lib/model/tables/table-name';
import { PagedList } from './paged-list';
import { HELD_LABEL, treatmentOf, TREATMENTS, type Treatment } from './rule-labels';

type Column = PreviewedTable['columns'][number];

const COLUMNS_PER_PAGE = 20;
const GRID = 'grid grid-cols-2 items-center gap-x-3 px-3 sm:grid-cols-[1fr_10rem_11rem]';

function optionsFor({ isKey }: Column, isHeld: boolean): SelectOption<Treatment>[] {
  return (Object.keys(TREATMENTS) as Treatment[])
    .filter((value) => !(isHeld && value === 'text'))
    .map((value) => ({
      value,
      ...TREATMENTS[value],
      ...(isHeld && value === 'plain' && { label: HELD_LABEL }),
      ...(isKey && (value === 'null' || value === 'redact') && { disabledReason: 'Would make keys alike' }),
    }));
}

function AddedColumns({ lead, columns }: { lead: ReactNode; columns: PreviewedTable['addedColumns'] }): ReactNode {
  if (columns.length === 0) return null;
  return (
    <div className="bg-sunken rounded-lg border px-3 py-2 text-xs leading-5">
      <p className="text-muted">{lead}</p>
      <dl className="font-mono">
        {columns.map(({ name, type }) => (
          <div key={name} className="grid gap-x-3 wrap-anywhere sm:grid-cols-[1fr_11rem]">
            <dt>{name}</dt>
            <dd className="text-faint">{type}</dd>
          </div>
        ))}
      </dl>
    </div>
  );
}

interface ColumnRulesProps {
  /** As it was when the editor opened. */
  before: PreviewedTable;
  /** With the edits, or with the latest of them that the server has answered. */
  after: PreviewedTable;
  chosen: Map<string, Treatment>;
  onChoose: (choices: [column: string, treatment: Treatment][]) => void;
}

/** Each column's mask or text, beside what the destination will have. */
export function ColumnRules({ before, after, chosen, onChoose }: ColumnRulesProps): ReactNode {
  const valueOf = ({ name }: Column): Treatment => chosen.get(name) ?? treatmentOf(before.rules, name);
  const suggestionFor = (column: Column): Treatment | null =>
    valueOf(column) === 'plain' ? column.suggestedMask : null;
  const suggested = before.columns.flatMap((column): [string, Treatment][] => {
    const mask = suggestionFor(column);
    return mask ? [[column.name, mask]] : [];
  });
  const types = new Map(after.columns.map(({ name, destinationType }) => [name, destinationType]));
  const held = new Set(before.rules?.heldColumns);
  // Held columns are what the editor is opened for, and Postgres puts new columns last, which may be pages away.
  const columns = before.columns.toSorted((a, b) => Number(held.has(b.name)) - Number(held.has(a.name)));
  return (
    <ChoiceGroup
      title="Columns"
      description="With any mask, new columns are held back until they are accepted."
      action={
        before.columns.some(({ suggestedMask }) => suggestedMask) && (
          <Button
            size="sm"
            icon={<Sparkles />}
            disabledReason={suggested.length === 0 ? 'Every column that looks personal has a rule.' : null}
            onClick={() => onChoose(suggested)}
          >
            Use {suggested.length > 0 ? formatCountOf(suggested.length, 'suggested mask') : 'suggested masks'}
          </Button>
        )
      }
    >
      <PagedList noun="columns" items={columns} nameOf={({ name }) => name} pageSize={COLUMNS_PER_PAGE}>
        {(shown) => (
          <>
            <div aria-hidden className={`${GRID} bg-sunken text-faint h-8 border-b text-xs font-medium max-sm:hidden`}>
              <span>Source</span>
              <span>Arrives</span>
              <span>Type at the destination</span>
            </div>
            <ul aria-label="Columns" className="divide-y">
              {shown.map((column) => {
                const { name, type, isKey } = column;
                const suggestion = suggestionFor(column);
                return (
                  <li key={name} className={`${GRID} gap-y-1 py-1.5 text-xs leading-5`}>
                    <div className="flex min-w-0 flex-wrap items-center gap-x-2 wrap-anywhere max-sm:col-span-2">
                      <span className="font-mono">{name}</span>
                      <span className="text-faint font-mono">{type}</span>
                      {isKey && <Tag>Key</Tag>}
                      {suggestion && <Tag>Suggested: {TREATMENTS[suggestion].label}</Tag>}
                    </div>
                    <Select
                      aria-label={`How ${name} arrives`}
                      className="h-7 text-xs"
                      value={valueOf(column)}
                      options={optionsFor(column, held.has(name))}
                      onValueChange={(treatment) => onChoose([[name, treatment]])}
                    />
                    <span className="text-muted wrap-anywhere">
                      <span className="sr-only">At the destination: </span>
                      {types.get(name) ? <span className="font-mono">{types.get(name)}</span> : 'Not sent'}
                    </span>
                  </li>
                );
              })}
            </ul>
          </>
        )}
      </PagedList>
      <AddedColumns lead="The table also gets:" columns={after.addedColumns} />
      {after.historyName && (
        <AddedColumns
          columns={after.historyColumns}
          lead={
            <>
              <Code>{tableLabel(after.historyName)}</Code> has the table’s columns, and these:
            </>
          }
        />
      )}
    </ChoiceGroup>
  );
}
