'use client';

import { useQuery } from '@tanstack/react-query';
import { Eye } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import { Effect, EffectList } from '@/components/actions/effects';
import { ReadFailure } from '@/components/notices/read-failure';
import { Button, ButtonLink } from '@/components/ui/button';
import { Checkbox } from '@/components/ui/checkbox';
import { Code } from '@/components/ui/code';
import { Notice } from '@/components/ui/notice';
import { Skeleton } from '@/components/ui/skeleton';
import { useRoleReason } from '@/lib/client/actor';
import { acceptColumns, rulePreviewQuery } from '@/lib/client/rules';
import { useIsActing } from '@/lib/client/use-action';
import { formatCountOf } from '@/lib/model/format';
import type { PipelineSummary, PipelineTable } from '@/lib/model/pipelines/api';
import { listNames } from '@/lib/model/tables/table-list';
import { bareName, tableLabel, type TableName } from '@/lib/model/tables/table-name';
import { tablePath } from '@/lib/model/tables/table-path';
import { EditRuleButton } from './edit-rule-button';
import { CopyEffects, RestartEffect } from './rule-effects';
import { targetOf } from './rule-target';

interface HeldProps {
  pipeline: PipelineSummary;
  table: TableName;
}

function AcceptDialog({ pipeline, table, onClose }: HeldProps & { onClose: () => void }): ReactNode {
  // Not read again once confirmed, or the list would empty while the dialog closes.
  const query = useQuery({
    ...rulePreviewQuery({ ...targetOf(pipeline), table: bareName(table) }),
    enabled: !useIsActing(),
  });
  const previewed = query.data?.tables[0];
  const held = previewed?.columns.filter(({ name }) => previewed.rules?.heldColumns.includes(name)) ?? [];
  const [ticks, setTicks] = useState(new Map<string, boolean>());
  // A column that looks personal is let through only by a tick of its own.
  const columns = held.filter(({ name, suggestedMask }) => ticks.get(name) ?? !suggestedMask).map(({ name }) => name);
  return (
    <ActionDialog
      verb="Accept columns"
      subject={tableLabel(table)}
      done={`Accepted ${formatCountOf(columns.length, 'column')}`}
      request={() => acceptColumns(pipeline.id, { ...bareName(table), columns })}
      disabledReason={columns.length === 0 ? 'Choose at least one column.' : null}
      onClose={onClose}
    >
      <ReadFailure query={query} />
      {query.isPending && <Skeleton className="h-10" />}
      {query.data && held.length === 0 && <p className="text-muted">No column of this table is held back now.</p>}
      <div className="grid gap-2 empty:hidden">
        {held.map(({ name, type, suggestedMask }) => (
          <Checkbox
            key={name}
            checked={columns.includes(name)}
            onCheckedChange={(checked) => setTicks(new Map(ticks).set(name, checked))}
            description={suggestedMask && 'Its name suggests personal data, which you can mask instead.'}
            label={
              <>
                <Code>{name}</Code> <Code className="text-faint">{type}</Code>
              </>
            }
          />
        ))}
      </div>
      <EffectList>
        <Effect icon={<Eye />} lead="Accepted columns arrive in the clear.">
          Any other stays held back.
        </Effect>
        <CopyEffects pipeline={pipeline} tables={[table]} />
        <RestartEffect pipeline={pipeline} />
      </EffectList>
    </ActionDialog>
  );
}

function HeldColumnsActions({ pipeline, table }: HeldProps): ReactNode {
  const [isAccepting, setAccepting] = useState(false);
  return (
    <>
      <Button size="sm" disabledReason={useRoleReason('admin')} onClick={() => setAccepting(true)}>
        Accept
      </Button>
      <EditRuleButton {...{ pipeline, table }}>Mask instead</EditRuleButton>
      {isAccepting && <AcceptDialog {...{ pipeline, table }} onClose={() => setAccepting(false)} />}
    </>
  );
}

/** Each table's columns are decided by themselves, so a finding about several leads to one after another. */
export function HeldFindingActions(props: { pipeline: PipelineSummary; tables?: TableName[] }): ReactNode {
  const { pipeline, tables: [table, ...others] = [] } = props;
  if (!table) return null;
  if (others.length === 0) return <HeldColumnsActions key={tableLabel(table)} {...{ pipeline, table }} />;
  return (
    <ButtonLink size="sm" href={tablePath(pipeline.id, table)}>
      Review the first table
    </ButtonLink>
  );
}

export function HeldColumnsNotice({ pipeline, table }: HeldProps & { table: PipelineTable }): ReactNode {
  const held = table.rules?.heldColumns ?? [];
  if (held.length === 0) return null;
  return (
    <Notice
      tone="warning"
      title={`${formatCountOf(held.length, 'new column is', 'new columns are')} held back`}
      action={<HeldColumnsActions {...{ pipeline, table }} />}
    >
      The destination does not get {listNames(held.map((name) => `"${name}"`))} until an admin accepts or masks{' '}
      {held.length === 1 ? 'it' : 'them'}.
    </Notice>
  );
}
