'use client';

import { zodResolver } from '@hookform/resolvers/zod';
import { useQuery } from '@tanstack/react-query';
import { useRouter } from 'next/navigation';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import { FormProvider, useForm, useWatch, type FieldErrors } from 'react-hook-form';
import { toast } from 'sonner';
import { Page, PageHeader } from '@/components/shell/page-layout';
import { editSourcePath, pipelinePath, ROOT_CRUMB } from '@/components/shell/paths';
import { StateBadge } from '@/components/status/state-badge';
import { Button, ButtonLink } from '@/components/ui/button';
import { Card, CardBody, CardHeader } from '@/components/ui/card';
import { Field } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { Input } from '@/components/ui/input';
import { Link } from '@/components/ui/link';
import { Reveal } from '@/components/ui/reveal';
import { pipelineSummaryQuery, preflightQuery, updatePipeline } from '@/lib/client/pipelines';
import { useAction } from '@/lib/client/use-action';
import type { UpdatePipelineRequest } from '@/lib/model/api/requests';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
import { definitionOf } from '@/lib/model/pipelines/destinations-api';
import { listChanges } from '@/lib/model/pipelines/edit';
import type { Check } from '@/lib/model/sources/api';
import { PIPELINE_STATE_LABELS } from '@/lib/model/state-labels';
import { AdvancedSettings } from './advanced-settings';
import { UNANSWERED_REASON } from './budget-question';
import { CheckList, isConfirmable, Refusal, useReplaceConfirmation } from './check-list';
import { DataCard } from './data-card';
import { DestinationFields } from './destination-fields';
import { useEditBudget } from './edit-budget';
import { EditEffects } from './edit-effects';
import { APPLY_LABELS, EditOutcome, outcomeOf } from './edit-outcome';
import { useEditRuleEffects } from './edit-rule-effects';
import { useExtensionConsent } from './extension-consent';
import { FORM_STYLES, FormActions } from './form-actions';
import {
  pipelineChange,
  pipelineValues,
  pipelineValuesSchema,
  type EditedPipeline,
  type PipelineValues,
} from './pipeline-values';
import { ReportingCard } from './reporting-card';
import { ruleAction, RulesCard, type RulesPlace } from './rules-card';

interface EditPipelineScreenProps {
  /** As it was when the page was opened. */
  pipeline: EditedPipeline;
  opensAdvanced: boolean;
  opensRules: boolean;
}

/** What decides which destination tables a change would write to. */
function targetOf({ publication, destination, rules }: UpdatePipelineRequest = {}): string {
  return JSON.stringify([publication, destination, rules]);
}

/** What stands in the way of the pipeline as it is, such as a table that someone made before the source published its own. */
function useTablesInTheWay(pipeline: PipelineSummary): Check[] {
  const { id: pipelineId, sourceId, publication, destination, tableCounts } = pipeline;
  const { data } = useQuery({
    ...preflightQuery({ pipelineId, sourceId, publication, destination: { type: destination.type } }),
    enabled: Object.entries(tableCounts).some(([state, count]) => state !== 'live' && count > 0),
  });
  const fix = 'Such a table is not replicated until you rename the one in its way, or confirm this and apply.';
  return (data?.checks ?? [])
    .filter(
      ({ code, severity, extensions }) =>
        extensions ?? (severity === 'blocking' && /^destination_(table|column|trigger)/.test(code)),
    )
    .map((check) => (isConfirmable(check) ? { ...check, fix } : check));
}

/** The columns that would be text in the tables of a publication that has just been chosen. */
function useTextColumns(
  { id: pipelineId, sourceId, destination }: PipelineSummary,
  edit: UpdatePipelineRequest,
): Check[] {
  const { publication = '', rules } = edit;
  const { data } = useQuery({
    ...preflightQuery({ pipelineId, sourceId, publication, destination: { type: destination.type } }),
    // Another destination or other rules may be half typed, so they are checked only as they are applied.
    enabled: publication !== '' && !edit.destination && !rules,
  });
  const checks = edit.destination || rules ? [] : (data?.checks ?? []);
  return checks.filter(({ code, extensions }) => extensions ?? code === 'destination_text_columns');
}

export function EditPipelineScreen({ pipeline, opensAdvanced, opensRules }: EditPipelineScreenProps): ReactNode {
  const router = useRouter();
  const { state, slot, error, tableCounts, walBudget } = useQuery(pipelineSummaryQuery(pipeline.id)).data ?? pipeline;
  const isMove = pipeline.purpose === 'move';
  const backPath = pipelinePath(pipeline.id);
  const form = useForm<PipelineValues>({
    resolver: zodResolver(pipelineValuesSchema),
    defaultValues: pipelineValues(pipeline),
  });

  const [advancedOpen, setAdvancedOpen] = useState(opensAdvanced);
  const advanced = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (opensAdvanced) advanced.current?.scrollIntoView();
  }, [opensAdvanced]);

  const [rulesPlace, setRulesPlace] = useState<RulesPlace>(opensRules ? { scrolls: true } : undefined);

  const apply = useAction((change: UpdatePipelineRequest) => updatePipeline(pipeline.id, change), {
    leavesPage: true,
    onSuccess({ name }) {
      toast(`Applied the changes to ${name}`);
      router.push(backPath);
    },
  });

  const typed = useWatch({ control: form.control }) as PipelineValues;
  const edit = pipelineChange(typed, pipeline);
  const target = targetOf(edit);
  const inTheWay = useTablesInTheWay({ ...pipeline, tableCounts });
  const isRefusalCurrent = targetOf(apply.variables) === target;
  const refused = apply.error?.checks.find((check) => isConfirmable(check) && check.severity === 'blocking');
  const textColumns = useTextColumns(pipeline, edit);
  const standing = target === targetOf() && !(isRefusalCurrent && apply.error?.checks.length) ? inTheWay : textColumns;
  const offer = standing.find(isConfirmable) ?? (isRefusalCurrent ? refused : undefined);
  const { agreed, checkbox } = useReplaceConfirmation(offer, target);
  const { createExtensions, extensionConsent } = useExtensionConsent(standing);
  const budget = useEditBudget(form.control, pipeline, walBudget);
  const changesRules = edit.rules !== undefined;
  const ruleEffects = useEditRuleEffects(pipeline, typed, changesRules);
  const reasonToWait = budget.isUnanswered ? UNANSWERED_REASON : ruleEffects.reasonToWait;

  const changes = listChanges(pipeline, {
    ...edit,
    changesDestination: edit.destination !== undefined,
    changesRules,
    addsConsent: agreed !== undefined,
    createsExtensions: createExtensions !== undefined,
  });
  const outcome = outcomeOf(state, changes);
  const isBusy = apply.isPending || apply.isSuccess;
  const isStarting = outcome === 'staysStopped' && apply.variables?.start === true;

  function showFaults(errors: FieldErrors<PipelineValues>): void {
    // A field that is folded away cannot take the focus.
    if (errors.settings) flushSync(() => setAdvancedOpen(true));
  }

  function submitter(start: boolean): ReturnType<typeof form.handleSubmit> {
    return form.handleSubmit(
      (values) =>
        apply.mutate({ ...pipelineChange(values, pipeline), start, replaceExistingTables: agreed, createExtensions }),
      showFaults,
    );
  }

  return (
    <Page width="narrow">
      <PageHeader
        title="Edit pipeline"
        status={<StateBadge state={PIPELINE_STATE_LABELS[state]} />}
        breadcrumbs={[ROOT_CRUMB, { label: pipeline.name, href: backPath }]}
      />
      <FormProvider {...form}>
        <Form className={FORM_STYLES} onSubmit={submitter(outcome === 'restarts')}>
          <Card>
            <CardBody>
              <Field
                label="Pipeline name"
                error={form.formState.errors.name?.message}
                description={
                  <>
                    It reads from{' '}
                    <Link className="link wrap-anywhere" href={editSourcePath(pipeline.sourceId)}>
                      {pipeline.sourceName}
                    </Link>
                    , whose connection and password are edited under Sources.
                  </>
                }
              >
                <Input autoComplete="off" defaultValue={pipeline.name} {...form.register('name')} />
              </Field>
            </CardBody>
          </Card>
          <Card>
            <CardHeader
              title="Destination"
              description={
                definitionOf(pipeline.destination).file
                  ? undefined
                  : definitionOf(pipeline.destination).keepsNoRows
                    ? 'With a new URL or secret, events go on from where they were.'
                    : 'A new password or role is checked first, and needs no new copy.'
              }
            />
            <CardBody>
              <DestinationFields pipeline={pipeline} />
            </CardBody>
          </Card>
          <DataCard isMove={isMove} />
          <ReportingCard />
          {!isMove && <RulesCard pipelineId={pipeline.id} place={rulesPlace} onPlaceChange={setRulesPlace} />}
          <div ref={advanced} className="scroll-mt-16">
            <AdvancedSettings
              open={advancedOpen}
              onOpenChange={setAdvancedOpen}
              isSlotLost={slot.status === 'lost' || error?.code === 'slot_lost'}
            />
          </div>
          <EditEffects pipeline={pipeline} />
          {ruleEffects.notice}
          {budget.notices}
          <EditOutcome outcome={outcome} changes={changes} />
          <CheckList checks={standing} confirmation={checkbox} extensionConsent={extensionConsent} />
          <Reveal of={apply.error}>
            {apply.error && (
              <Refusal
                error={apply.error}
                confirmation={isRefusalCurrent && checkbox}
                actionFor={(check) => ruleAction(check, setRulesPlace)}
              />
            )}
          </Reveal>
          <FormActions>
            <ButtonLink href={backPath}>Cancel</ButtonLink>
            {outcome === 'staysStopped' && (
              <Button
                className="ml-auto"
                loading={isBusy && isStarting}
                disabled={isBusy && !isStarting}
                disabledReason={reasonToWait}
                onClick={() => void submitter(true)()}
              >
                Apply and start pipeline
              </Button>
            )}
            <Button
              type="submit"
              variant="primary"
              className="max-sm:grow"
              loading={isBusy && !isStarting}
              disabled={isBusy && isStarting}
              disabledReason={reasonToWait}
            >
              {APPLY_LABELS[outcome]}
            </Button>
          </FormActions>
        </Form>
      </FormProvider>
    </Page>
  );
}
