'use client';

import { Type } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import { Effect, EffectList } from '@/components/actions/effects';
import { Button } from '@/components/ui/button';
import { useRoleReason } from '@/lib/client/actor';
import { changeTableRule } from '@/lib/client/rules';
import type { PipelineSummary, PipelineTable } from '@/lib/model/pipelines/api';
import { bareName, tableLabel, type TableName } from '@/lib/model/tables/table-name';
import { CopyEffects, RestartEffect } from './rule-effects';

const VERB = 'Keep this column as text';

interface KeepAsText {
  /** Nothing for a table whose error has another cure. */
  buttonFor: (table: PipelineTable) => ReactNode;
  /** It is apart from the button, so that it outlasts a row that a refresh moves out of the list. */
  dialog: ReactNode;
}

export function useKeepAsText(pipeline: PipelineSummary): KeepAsText {
  const needsAdmin = useRoleReason('admin');
  const [unfit, setUnfit] = useState<{ table: TableName; column: string }>();
  function buttonFor(table: PipelineTable): ReactNode {
    const column = table.error?.code === 'destination_value_unfit' ? table.error.column : undefined;
    if (!column) return null;
    const isKept = table.rules?.asText.includes(column);
    return (
      <Button
        size="sm"
        icon={<Type />}
        disabledReason={isKept ? 'That is saved, and takes effect when the table next runs.' : needsAdmin}
        onClick={() => setUnfit({ table: bareName(table), column })}
      >
        {VERB}
      </Button>
    );
  }
  const dialog = unfit && (
    <ActionDialog
      verb={VERB}
      subject={`${tableLabel(unfit.table)}.${unfit.column}`}
      done="Kept the column as text"
      request={() => changeTableRule(pipeline.id, { ...unfit.table, asText: { [unfit.column]: true } })}
      onClose={() => setUnfit(undefined)}
    >
      <EffectList>
        <Effect icon={<Type />} lead={`${unfit.column} becomes text at the destination.`}>
          It holds each value as Postgres prints it, so queries that rely on its type may need a cast. You can undo this
          in the table’s rule.
        </Effect>
        <CopyEffects pipeline={pipeline} tables={[unfit.table]} />
        <RestartEffect pipeline={pipeline} />
      </EffectList>
    </ActionDialog>
  );
  return { buttonFor, dialog };
}
