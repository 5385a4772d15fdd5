'use client';

import { useMutation, useQuery, useQueryClient } from '@tanstack/react-query';
import { useState, type ReactNode } from 'react';
import { ReadFailure } from '@/components/notices/read-failure';
import { CheckList } from '@/components/pipelines/form/check-list';
import { Button } from '@/components/ui/button';
import { Code } from '@/components/ui/code';
import { Dialog, DialogBody, DialogFooter, useHasEdits } from '@/components/ui/dialog';
import { ChoiceGroup, Field } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { Input, VERBATIM } from '@/components/ui/input';
import { ErrorNotice, Notice } from '@/components/ui/notice';
import { RadioGroup } from '@/components/ui/radio-group';
import { Skeleton } from '@/components/ui/skeleton';
import { pipelineRulesQuery, rulePreviewQuery } from '@/lib/client/rules';
import { definitionOf } from '@/lib/model/pipelines/destinations-api';
import type { PreviewedTable, RuleChange, RulePreview } from '@/lib/model/rules/api';
import { KEEPS } from '@/lib/model/rules/rules';
import { bareName, tableLabel, type TableName } from '@/lib/model/tables/table-name';
import { ColumnRules } from './column-rules';
import { ruleChange, startEdits } from './rule-edits';
import { KEEP_LABELS } from './rule-labels';
import type { RuleTarget } from './rule-target';
import { usePreview } from './use-preview';

export interface EditedRule {
  before: PreviewedTable;
  change: RuleChange;
  /** With the change. */
  preview: RulePreview;
}

interface RuleDialogProps {
  /** With `rules`, it edits a form's draft. Without, it edits the pipeline's own. */
  target: RuleTarget;
  table: TableName;
  /** The label of the main button. */
  verb: string;
  onDone: (edited: EditedRule) => void;
  onClose: () => void;
  /** A dialog that follows it. */
  children?: ReactNode;
}

function RuleForm(props: RuleDialogProps & { current: PreviewedTable; usual: TableName }): ReactNode {
  const { target, table, verb, usual, onDone, onClose } = props;
  const [before] = useState(props.current);
  const [edits, setEdits] = useState(() => startEdits(before.rules, usual));
  const change = ruleChange(edits, before.rules, usual);
  const isChanged = Object.keys(change).length > 0;
  useHasEdits(isChanged);

  const request = { ...target, table: bareName(table), change };
  const { query, isCurrent } = usePreview(request, isChanged);
  const after = (isChanged ? query.data?.tables[0] : undefined) ?? before;
  // A draft may pass through a refusal, as when two tables swap names. Its form shows what is left of those.
  const isRefused = (previewed: PreviewedTable | undefined): boolean =>
    !target.rules && Boolean(previewed?.checks.some(({ severity }) => severity === 'blocking'));

  const client = useQueryClient();
  const finish = useMutation({
    mutationFn: async () => ({ before, change, preview: await client.query(rulePreviewQuery(request)) }),
  });
  function submit(): void {
    // Given here, the callback is dropped if the dialog is cancelled meanwhile.
    finish.mutate(undefined, {
      onSuccess: (edited) => {
        if (!isRefused(edited.preview.tables[0])) onDone(edited);
      },
    });
  }

  const { keepsNoRows } = definitionOf(target.destination);
  // A draft may have come to a webhook with such a rule, and needs a way to be rid of it.
  const keeps = KEEPS.filter((keep) => !keepsNoRows || keep === 'current' || keep === before.rules?.keep);
  const failure = finish.error ?? (isChanged ? query.error : null);
  return (
    <Form onSubmit={() => isChanged && !finish.isPending && submit()}>
      <DialogBody className="gap-5">
        <div className="grid gap-1.5">
          <div className="grid gap-3 sm:grid-cols-2">
            {(['schema', 'name'] as const).map((part) => (
              <Field key={part} label={part === 'schema' ? 'Schema at the destination' : 'Name at the destination'}>
                <Input
                  {...VERBATIM}
                  className="font-mono"
                  maxLength={63}
                  placeholder={usual[part]}
                  value={edits.as[part]}
                  onChange={({ target: { value } }) => setEdits({ ...edits, as: { ...edits.as, [part]: value } })}
                />
              </Field>
            ))}
          </div>
          <p role="status" className="text-faint text-xs leading-4.5">
            Arrives as <Code>{tableLabel(after.destinationName)}</Code>
          </p>
        </div>
        {keeps.length > 1 && (
          <ChoiceGroup title="Keep">
            <RadioGroup
              label="Keep"
              className="sm:grid sm:auto-cols-fr sm:grid-flow-col sm:divide-x sm:divide-y-0"
              value={edits.keep}
              onValueChange={(keep) => setEdits({ ...edits, keep })}
              options={keeps.map((value) => ({ value, ...KEEP_LABELS[value] }))}
            />
          </ChoiceGroup>
        )}
        <ColumnRules
          {...{ before, after }}
          chosen={edits.columns}
          onChoose={(choices) => setEdits({ ...edits, columns: new Map([...edits.columns, ...choices]) })}
        />
      </DialogBody>
      <div role="status" className="grid max-h-44 shrink-0 gap-2 overflow-y-auto border-t px-5 py-3 empty:hidden">
        {failure && <ErrorNotice error={failure} />}
        {after.checks.length > 0 && <CheckList checks={after.checks} />}
      </div>
      <DialogFooter>
        <Button onClick={onClose}>Cancel</Button>
        <Button
          type="submit"
          variant="primary"
          loading={finish.isPending}
          disabledReason={
            isChanged ? (isCurrent && isRefused(after) ? 'Fix the problem above first.' : null) : 'Nothing has changed.'
          }
        >
          {verb}
        </Button>
      </DialogFooter>
    </Form>
  );
}

/** The one editor of a table's rule, for the pipeline's form and the table's page. It saves nothing itself. */
export function RuleDialog(props: RuleDialogProps): ReactNode {
  const { target, table, onClose, children } = props;
  const preview = useQuery(rulePreviewQuery({ ...target, table: bareName(table) }));
  const stored = useQuery({ ...pipelineRulesQuery(target.pipelineId ?? ''), enabled: !target.rules });
  const [current, rules] = [preview.data?.tables[0], target.rules ?? stored.data];
  const schema = new Map(Object.entries(rules?.schemas ?? {})).get(table.schema) ?? table.schema;
  const failed = [preview, stored].find(({ error }) => error);
  return (
    <Dialog size="lg" title="Edit rule" description={<Code>{tableLabel(table)}</Code>} onClose={onClose}>
      {current && rules ? (
        <RuleForm {...props} current={current} usual={{ schema, name: table.name }} />
      ) : (
        <DialogBody>
          {failed ? (
            <ReadFailure query={failed} />
          ) : preview.data && !current ? (
            <Notice tone="warning" title="The publication no longer has this table" />
          ) : (
            <Skeleton className="h-80 rounded-lg" />
          )}
        </DialogBody>
      )}
      {children}
    </Dialog>
  );
}
