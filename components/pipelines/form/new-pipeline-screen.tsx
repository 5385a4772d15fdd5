'use client';

import { zodResolver } from '@hookform/resolvers/zod';
import { useQuery } from '@tanstack/react-query';
import { parseAsInteger, useQueryState } from 'nuqs';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import { FormProvider, useForm, useWatch } from 'react-hook-form';
import { Page, PageHeader } from '@/components/shell/page-layout';
import { PIPELINES_PATH, ROOT_CRUMB } from '@/components/shell/paths';
import { Button, ButtonLink } from '@/components/ui/button';
import { Card, CardBody, CardHeader } from '@/components/ui/card';
import { Form } from '@/components/ui/form';
import { Notice } from '@/components/ui/notice';
import { sourcesQuery } from '@/lib/client/sources';
import { AdvancedSettings } from './advanced-settings';
import { DataCard } from './data-card';
import { DestinationFields } from './destination-fields';
import { DESTINATION_FIELDS, placeOf } from './destination-values';
import { FORM_STYLES, FormActions } from './form-actions';
import {
  isMove,
  newPipelineValues,
  pipelineValuesSchema,
  suggestedPipelineName,
  type PipelineValues,
} from './pipeline-values';
import { ReportingCard } from './reporting-card';
import { ReviewStep } from './review-step';
import { RulesCard, type RulesPlace } from './rules-card';
import { SourceFields } from './source-fields';
import { Stepper } from './stepper';
import { useKeptDraft } from './use-kept-draft';

const STEPS: { label: string; fields: (keyof PipelineValues)[] }[] = [
  { label: 'Source', fields: ['sourceId'] },
  { label: 'Destination', fields: DESTINATION_FIELDS },
  { label: 'Data', fields: ['publication', 'initialSync', 'settings'] },
  { label: 'Review', fields: ['name'] },
];
const DESTINATION = 1;
const DATA = 2;
const REVIEW = STEPS.length - 1;

function firstIncompleteStep(values: PipelineValues): number {
  const faulty = pipelineValuesSchema.safeParse(values).error?.issues.map(({ path }) => path[0]) ?? [];
  const index = STEPS.findIndex(({ fields }) => fields.some((field) => faulty.includes(field)));
  return index < 0 ? REVIEW : index;
}

export function NewPipelineScreen({ sourceId }: { sourceId: string }): ReactNode {
  const { data: sources } = useQuery(sourcesQuery());
  const form = useForm<PipelineValues>({
    resolver: zodResolver(pipelineValuesSchema),
    defaultValues: newPipelineValues(sourceId),
    mode: 'onChange',
  });
  const [purpose, destinationType] = useWatch({ control: form.control, name: ['purpose', 'destinationType'] });
  const moves = isMove({ purpose, destinationType });
  const [advancedOpen, setAdvancedOpen] = useState(false);
  const [rulesPlace, setRulesPlace] = useState<RulesPlace>();
  const suggestedName = useRef('');
  // A link to the wizard for another source starts afresh.
  const { isRestored, lacksSecrets, confirmSecrets } = useKeptDraft(
    form,
    (draft) =>
      (sourceId === '' || sourceId === draft.sourceId) && Boolean(sources?.some(({ id }) => id === draft.sourceId)),
  );

  // The step is in the URL so that the browser's Back goes back one step. Values are not, as they hold a password, so
  // a step is shown only once those before it are complete.
  const [stepNumber, setStepNumber] = useQueryState(
    'step',
    parseAsInteger.withDefault(1).withOptions({ history: 'push' }),
  );
  const step = Math.max(
    0,
    Math.min(stepNumber - 1, firstIncompleteStep(form.getValues()), lacksSecrets ? DESTINATION : REVIEW),
  );
  const goTo = (index: number): void => void setStepNumber(index + 1);
  useEffect(() => {
    if (isRestored && stepNumber !== step + 1) void setStepNumber(step + 1, { history: 'replace' });
  }, [isRestored, step, stepNumber, setStepNumber]);

  const top = useRef<HTMLDivElement>(null);
  const shownStep = useRef(step);
  useEffect(() => {
    if (shownStep.current === step) return;
    shownStep.current = step;
    top.current?.focus({ preventScroll: true });
    window.scrollTo(0, 0);
  }, [step]);

  function suggestName(): void {
    const { name, sourceId } = form.getValues();
    const source = sources?.find(({ id }) => id === sourceId);
    const destination = placeOf(form.getValues());
    if ((name !== '' && name !== suggestedName.current) || !source || !destination) return;
    suggestedName.current = suggestedPipelineName(source.name, destination.name);
    form.setValue('name', suggestedName.current);
  }

  async function advance(): Promise<void> {
    const fields = STEPS[step]?.fields;
    // A field that is folded away cannot take the focus.
    if (fields?.includes('settings') && !(await form.trigger('settings'))) flushSync(() => setAdvancedOpen(true));
    if (!(await form.trigger(fields, { shouldFocus: true }))) return;
    if (step === DESTINATION) confirmSecrets();
    suggestName();
    goTo(step + 1);
  }

  const backButton =
    step === 0 ? (
      <ButtonLink href={PIPELINES_PATH}>Cancel</ButtonLink>
    ) : (
      <Button onClick={() => goTo(step - 1)}>Back</Button>
    );

  return (
    <Page width="narrow">
      <PageHeader title="New pipeline" breadcrumbs={[ROOT_CRUMB]} />
      <div ref={top} tabIndex={-1} className="outline-none">
        <Stepper labels={STEPS.map(({ label }) => label)} current={step} onBack={goTo} />
      </div>
      <FormProvider {...form}>
        {step === REVIEW ? (
          <ReviewStep
            backButton={backButton}
            onEditRules={(place) => {
              setRulesPlace(place);
              goTo(DATA);
            }}
          />
        ) : (
          <Form className={FORM_STYLES} onSubmit={advance}>
            {step === 0 && (
              <Card>
                <CardHeader title="Source" description="The Postgres database to read from." />
                <CardBody>
                  <SourceFields />
                </CardBody>
              </Card>
            )}
            {step === DESTINATION && lacksSecrets && (
              <Notice role="status" tone="neutral" title="Enter the destination’s credentials again">
                The browser kept your other choices, but keeps no password, connection string or certificate.
              </Notice>
            )}
            {step === DESTINATION && (
              <Card>
                <CardHeader
                  title="Destination"
                  description={
                    moves
                      ? 'The new database, which should be empty. Tailrace creates the schema in it.'
                      : 'Where the rows go. In a database, Tailrace creates the tables.'
                  }
                />
                <CardBody>
                  <DestinationFields />
                </CardBody>
              </Card>
            )}
            {step === DATA && (
              <>
                <DataCard isMove={moves} />
                <ReportingCard />
                {!moves && <RulesCard place={rulesPlace} onPlaceChange={setRulesPlace} />}
                <AdvancedSettings open={advancedOpen} onOpenChange={setAdvancedOpen} />
              </>
            )}
            <FormActions>
              {backButton}
              <Button type="submit" variant="primary">
                Continue
              </Button>
            </FormActions>
          </Form>
        )}
      </FormProvider>
    </Page>
  );
}
