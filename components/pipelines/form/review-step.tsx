import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { RotateCw } from 'lucide-react';
import { useRouter } from 'next/navigation';
import { useState, type ReactNode } from 'react';
import { useFormContext, useFormState, useWatch } from 'react-hook-form';
import { toast } from 'sonner';
import { LeftBehindCard, MovePlan } from '@/components/moves/move-plan';
import { cutoverPath, pipelinePath } from '@/components/shell/paths';
import { Button } from '@/components/ui/button';
import { Card, CardBody, CardHeader } from '@/components/ui/card';
import { Field } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { Input } from '@/components/ui/input';
import { ErrorNotice, Notice } from '@/components/ui/notice';
import { Reveal } from '@/components/ui/reveal';
import { Skeleton } from '@/components/ui/skeleton';
import type { ApiError } from '@/lib/client/api-error';
import { createPipeline, preflightQuery, startPipeline } from '@/lib/client/pipelines';
import { useAction } from '@/lib/client/use-action';
import type { CreatePipelineRequest } from '@/lib/model/api/requests';
import { formatCountOf } from '@/lib/model/format';
import { isLeftBehind } from '@/lib/model/moves/left-behind';
import { definitionOf } from '@/lib/model/pipelines/destinations-api';
import type { Check } from '@/lib/model/sources/api';
import { BudgetQuestion, UNANSWERED_REASON, useBudgetAnswer } from './budget-question';
import { CheckList, isBlocking, isConfirmable, UNCONFIRMED_REASON, useReplaceConfirmation } from './check-list';
import { CopyEstimates } from './copy-estimates';
import { useExtensionConsent } from './extension-consent';
import { FORM_STYLES, FormActions } from './form-actions';
import { fitToPurpose, pipelineRequest, type PipelineValues } from './pipeline-values';
import { ReviewSummary } from './review-summary';
import { ruleAction, type RulesPlace } from './rules-card';
import { advancedSettings } from './settings-values';

/** Once the pipeline exists, a failure to start it must not invite creating it a second time. */
async function createAndStart(request: CreatePipelineRequest): Promise<{ id: string; startError?: ApiError }> {
  const { id } = await createPipeline(request);
  try {
    await startPipeline(id);
    return { id };
  } catch (error) {
    return { id, startError: error as ApiError };
  }
}

function verdict(checks: Check[] | undefined, isConfirmed: boolean, lacksBudget: boolean): string {
  if (!checks) return 'Running the checks…';
  const blocking = checks.filter(isBlocking).length;
  if (blocking > 0) return `${formatCountOf(blocking, 'problem')} to fix first.`;
  if (checks.some(isConfirmable) && !isConfirmed) return 'Confirm replacing the existing tables first.';
  if (lacksBudget) return 'Choose a WAL budget first.';
  if (checks.length > 0) return `Ready, with ${formatCountOf(checks.length, 'warning')}.`;
  return 'Ready.';
}

interface ReviewStepProps {
  backButton: ReactNode;
  onEditRules: (place: RulesPlace) => void;
}

export function ReviewStep({ backButton, onEditRules }: ReviewStepProps): ReactNode {
  const router = useRouter();
  const { control, getValues, register, handleSubmit, setError } = useFormContext<PipelineValues>();
  const { errors } = useFormState({ control });
  // The name and the WAL budget can change on this step, and only the budget is a reason to check again.
  const [arrived] = useState(() => fitToPurpose(structuredClone(getValues())));
  const isMove = arrived.purpose === 'move';
  const maxWalBytes = useWatch({ control, name: 'settings.maxWalBytes' });
  const values = { ...arrived, settings: { ...arrived.settings, maxWalBytes } };
  const preflight = useQuery({ ...preflightQuery(pipelineRequest(values)), placeholderData: keepPreviousData });
  const checks = preflight.data?.checks;
  const leftBehind = checks?.filter((check) => isLeftBehind(check) && !isBlocking(check)) ?? [];
  const listed = checks?.filter((check) => !leftBehind.includes(check));

  const answer = useBudgetAnswer(control);
  const auto = answer.replacesAuto ? preflight.data?.walBudget.auto : undefined;
  const question = auto?.bytes &&
    auto.obstacles.length > 0 && { obstacles: auto.obstacles, suggestedBytes: auto.bytes };
  const lacksBudget = Boolean(question) && answer.isMissing;

  const existing = checks?.find(isConfirmable);
  const { agreed: replaceExistingTables, checkbox } = useReplaceConfirmation(existing);

  const { createExtensions, extensionConsent } = useExtensionConsent(checks);

  const create = useAction(createAndStart, {
    leavesPage: true,
    onError({ field, message }) {
      if (field === 'name') setError('name', { message }, { shouldFocus: true });
    },
    onSuccess({ id, startError }, { name }) {
      if (startError) toast.error(`Created ${name}, but could not start it`, { description: startError.message });
      else toast(`Created and started ${name}`);
      router.replace(isMove ? cutoverPath(id) : pipelinePath(id));
    },
  });

  const failure = create.error?.field === 'name' ? null : create.error;

  function reasonToWait(): string | null {
    if (!checks) return preflight.isPending ? 'The checks are still running.' : 'Run the checks again first.';
    if (checks.some(isBlocking)) return 'Fix the problems above, then check again.';
    if (existing !== undefined && !replaceExistingTables) return UNCONFIRMED_REASON;
    return lacksBudget ? UNANSWERED_REASON : null;
  }

  return (
    <Form
      className={FORM_STYLES}
      onSubmit={handleSubmit((valid) =>
        create.mutate({ ...pipelineRequest(valid), replaceExistingTables, createExtensions }),
      )}
    >
      <Card>
        <CardHeader
          title="Review"
          description={
            isMove
              ? 'The pipeline copies the database, then streams every change until the cutover.'
              : 'The pipeline runs its initial sync, then streams every change.'
          }
        />
        <CardBody>
          <Field
            layout="row"
            label="Pipeline name"
            description="Shown in lists and logs."
            error={errors.name?.message}
            className="gap-x-4 sm:grid-cols-[16rem_1fr]"
          >
            <Input autoComplete="off" {...register('name')} />
          </Field>
        </CardBody>
        <ReviewSummary values={values} preflight={preflight.data} />
      </Card>
      <Reveal of={Boolean(question)}>{question && <BudgetQuestion answer={answer} {...question} />}</Reveal>
      <Card>
        <CardHeader
          title="Checks"
          description="Of the source and the destination. They change nothing."
          actions={
            <Button
              size="sm"
              icon={<RotateCw />}
              loading={preflight.isFetching}
              onClick={() => void preflight.refetch()}
            >
              Check again
            </Button>
          }
        />
        <CardBody className="grid grid-cols-1 gap-2">
          {preflight.isPending && <Skeleton className="h-17 rounded-lg" />}
          {preflight.error && <ErrorNotice error={preflight.error} />}
          {listed?.length === 0 && (
            <Notice tone="ok" title="Every check passed">
              The source can be replicated, and the{' '}
              {definitionOf({ type: values.destinationType }).keepsNoRows
                ? 'receiver takes connections. It has not been sent anything.'
                : 'destination written to.'}
            </Notice>
          )}
          <CheckList
            checks={listed ?? []}
            confirmation={checkbox}
            extensionConsent={extensionConsent}
            actionFor={(check) => ruleAction(check, onEditRules)}
          />
        </CardBody>
      </Card>
      <LeftBehindCard checks={leftBehind} />
      <CopyEstimates
        preflight={preflight.data}
        rates={advancedSettings(values.settings)}
        isChecking={preflight.isPending}
      />
      {isMove && <MovePlan />}
      <Reveal of={failure}>{failure && <ErrorNotice error={failure} />}</Reveal>
      <FormActions>
        {backButton}
        <p role="status" className="text-muted max-sm:order-first max-sm:w-full sm:ml-auto">
          {preflight.error
            ? 'The checks could not be run.'
            : verdict(checks, replaceExistingTables !== undefined, lacksBudget)}
        </p>
        <Button
          type="submit"
          variant="primary"
          loading={create.isPending || create.isSuccess}
          disabledReason={reasonToWait()}
        >
          Create and start pipeline
        </Button>
      </FormActions>
    </Form>
  );
}
