'use client';

import { useState, type ReactNode } from 'react';
import { toast } from 'sonner';
import { EffectList } from '@/components/actions/effects';
import { isConfirmable, Refusal, useReplaceConfirmation } from '@/components/pipelines/form/check-list';
import { Button, type ButtonProps } from '@/components/ui/button';
import { Code } from '@/components/ui/code';
import { ConfirmDialog } from '@/components/ui/confirm-dialog';
import { Reveal } from '@/components/ui/reveal';
import { useRoleReason } from '@/lib/client/actor';
import type { ApiError } from '@/lib/client/api-error';
import { changeTableRule } from '@/lib/client/rules';
import { useAction } from '@/lib/client/use-action';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
import { bareName, tableLabel, type TableName } from '@/lib/model/tables/table-name';
import { RuleDialog, type EditedRule } from './rule-dialog';
import { RestartEffect, StakeEffects } from './rule-effects';
import { findStakes, isFinal } from './rule-stakes';
import { targetOf } from './rule-target';

interface SaveRuleDialogProps {
  pipeline: PipelineSummary;
  edited: EditedRule;
  onSaved: () => void;
  onClose: () => void;
}

function SaveRuleDialog({ pipeline, edited, onSaved, onClose }: SaveRuleDialogProps): ReactNode {
  const { before, change, preview } = edited;
  const table = bareName(before);
  const stakes = findStakes(preview.effects, [
    { ...table, before: before.rules, after: preview.tables[0]?.rules ?? null },
  ]);
  // It outlasts the next attempt, as the tick that answers it has to.
  const [refusal, setRefusal] = useState<ApiError>();
  const { agreed, checkbox } = useReplaceConfirmation(refusal?.checks.find(isConfirmable));
  const save = useAction(() => changeTableRule(pipeline.id, { ...table, ...change, replaceExistingTables: agreed }), {
    onError: setRefusal,
    onSuccess({ checks }) {
      toast('Saved the rule', { description: tableLabel(table) });
      // The editor has shown those about the rule itself. Only saving looks at the destination.
      for (const { message, fix } of checks.filter(({ code }) => !code.startsWith('rule_')))
        toast.warning(message, { description: fix });
      onSaved();
    },
  });
  return (
    <ConfirmDialog
      verb="Save rule"
      description={<Code>{tableLabel(table)}</Code>}
      danger={isFinal(stakes) || agreed !== undefined}
      typedName={isFinal(stakes) ? table.name : undefined}
      pending={save.isPending}
      error={null}
      onConfirm={() => save.mutate()}
      onClose={onClose}
    >
      <EffectList>
        <StakeEffects pipeline={pipeline} stakes={stakes} />
        <RestartEffect pipeline={pipeline} />
      </EffectList>
      <Reveal of={refusal}>{refusal && <Refusal error={refusal} confirmation={checkbox} />}</Reveal>
    </ConfirmDialog>
  );
}

interface EditRuleButtonProps extends ButtonProps {
  pipeline: PipelineSummary;
  table: TableName;
}

/** Edits the rule of a pipeline's table, and saves it once the user has seen what that will do. */
export function EditRuleButton({ pipeline, table, ...button }: EditRuleButtonProps): ReactNode {
  const [step, setStep] = useState<{ edited?: EditedRule }>();
  const close = (): void => setStep(undefined);
  return (
    <>
      <Button size="sm" disabledReason={useRoleReason('admin')} onClick={() => setStep({})} {...button} />
      {step && (
        <RuleDialog
          target={targetOf(pipeline)}
          table={table}
          verb="Review changes"
          onDone={(edited) => setStep({ edited })}
          onClose={close}
        >
          {step.edited && (
            <SaveRuleDialog pipeline={pipeline} edited={step.edited} onSaved={close} onClose={() => setStep({})} />
          )}
        </RuleDialog>
      )}
    </>
  );
}
