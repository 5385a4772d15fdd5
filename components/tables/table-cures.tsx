'use client';

import { Columns3, Replace } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { toast } from 'sonner';
import { Effect, EffectList } from '@/components/actions/effects';
import { isConfirmable, Refusal, useReplaceConfirmation } from '@/components/pipelines/form/check-list';
import { useKeepAsText } from '@/components/rules/keep-as-text';
import { RestartEffect } from '@/components/rules/rule-effects';
import { Button } from '@/components/ui/button';
import { ConfirmDialog } from '@/components/ui/confirm-dialog';
import { Reveal } from '@/components/ui/reveal';
import { useRoleReason } from '@/lib/client/actor';
import type { ApiError } from '@/lib/client/api-error';
import { updatePipeline } from '@/lib/client/pipelines';
import { useAction } from '@/lib/client/use-action';
import type { PipelineSummary, PipelineTable } from '@/lib/model/pipelines/api';
import { nameAtDestination } from '@/lib/model/pipelines/destinations-api';
import { deliveredNames } from '@/lib/model/rules/delivered-shape';
import { listTables } from '@/lib/model/tables/table-list';
import type { TableName } from '@/lib/model/tables/table-name';

const VERB = 'Write into this table';

interface WriteIntoDialogProps {
  pipeline: PipelineSummary;
  /** By their names at the destination: the table, and its history if it has one. */
  targets: TableName[];
  onClose: () => void;
}

function WriteIntoDialog({ pipeline, targets, onClose }: WriteIntoDialogProps): ReactNode {
  // A migration may have made several tables. Preflight then names them all, and the tick that answers it has to last.
  const [refusal, setRefusal] = useState<ApiError>();
  const { agreed, checkbox } = useReplaceConfirmation(refusal?.checks.find(isConfirmable));
  const tables = agreed ?? targets;
  const save = useAction(() => updatePipeline(pipeline.id, { replaceExistingTables: tables }), {
    onError: setRefusal,
    onSuccess() {
      toast('Confirmed replacing the rows', { description: listTables(tables) });
      onClose();
    },
  });
  return (
    <ConfirmDialog
      verb={VERB}
      description={listTables(targets)}
      danger
      pending={save.isPending}
      error={null}
      onConfirm={() => save.mutate()}
      onClose={onClose}
    >
      <EffectList>
        <Effect icon={<Replace />} lead="Its rows are replaced by the source’s.">
          Any that it has now at the destination cannot be brought back.
        </Effect>
        <Effect icon={<Columns3 />} lead="Its definition stays as it is.">
          Only a published column that it lacks is added. If you add a column and the source later gains one of the same
          name and type, its values replace yours.
        </Effect>
        <RestartEffect pipeline={pipeline} />
      </EffectList>
      <Reveal of={refusal}>{refusal && <Refusal error={refusal} confirmation={checkbox} />}</Reveal>
    </ConfirmDialog>
  );
}

/** The button that cures a table's error, where one can. Its dialog is apart, so that it outlasts the table's row. */
export function useTableCures(pipeline: PipelineSummary): ReturnType<typeof useKeepAsText> {
  const keepAsText = useKeepAsText(pipeline);
  const needsAdmin = useRoleReason('admin');
  const [targets, setTargets] = useState<TableName[]>();
  function buttonFor(table: PipelineTable): ReactNode {
    if (table.error?.code !== 'destination_table_exists') return keepAsText.buttonFor(table);
    const names = deliveredNames(table).map((name) => nameAtDestination(pipeline.destination, name));
    return (
      <Button size="sm" icon={<Replace />} disabledReason={needsAdmin} onClick={() => setTargets(names)}>
        {VERB}
      </Button>
    );
  }
  const dialog = targets ? (
    <WriteIntoDialog {...{ pipeline, targets }} onClose={() => setTargets(undefined)} />
  ) : (
    keepAsText.dialog
  );
  return { buttonFor, dialog };
}
