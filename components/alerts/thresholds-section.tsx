import { zodResolver } from '@hookform/resolvers/zod';
import type { ReactNode } from 'react';
import { useForm } from 'react-hook-form';
import { toast } from 'sonner';
import { Section } from '@/components/shell/page-layout';
import { Button } from '@/components/ui/button';
import { Card, CardFooter } from '@/components/ui/card';
import { Field } from '@/components/ui/field';
import { Form } from '@/components/ui/form';
import { Input } from '@/components/ui/input';
import { ErrorNotice } from '@/components/ui/notice';
import { useRoleReason } from '@/lib/client/actor';
import { updateThresholds } from '@/lib/client/alerts';
import { useAction } from '@/lib/client/use-action';
import { DEFAULT_THRESHOLDS, THRESHOLD_FIELDS, THRESHOLD_NAMES, type Thresholds } from '@/lib/model/alerts/thresholds';
import { thresholdValues, thresholdValuesSchema, type ThresholdValues } from './threshold-values';

const DEFAULT_VALUES = thresholdValues(DEFAULT_THRESHOLDS);

export function ThresholdsSection({ thresholds }: { thresholds: Thresholds }): ReactNode {
  const needsAdmin = useRoleReason('admin');
  const stored = thresholdValues(thresholds);
  const form = useForm<ThresholdValues, unknown, Thresholds>({
    resolver: zodResolver(thresholdValuesSchema),
    values: stored,
    // A colleague's change may arrive while this form is half edited.
    resetOptions: { keepDirtyValues: true },
  });
  const { errors, isDirty, dirtyFields } = form.formState;
  const save = useAction(
    (values: Thresholds) =>
      updateThresholds(
        Object.fromEntries(THRESHOLD_NAMES.filter((name) => dirtyFields[name]).map((name) => [name, values[name]])),
      ),
    {
      onSuccess(saved) {
        form.reset(thresholdValues(saved), { keepDirtyValues: false });
        toast('Saved thresholds');
      },
    },
  );

  function fillInDefaults(): void {
    for (const name of THRESHOLD_NAMES) form.setValue(name, DEFAULT_VALUES[name], { shouldDirty: true });
    form.clearErrors();
  }

  return (
    <Section title="Thresholds" description="Where findings begin, on every page as well as in alerts.">
      <Form onSubmit={form.handleSubmit((values) => save.mutate(values))}>
        <Card>
          <div className="divide-y">
            {THRESHOLD_NAMES.map((name) => {
              const { label, description, unit } = THRESHOLD_FIELDS[name];
              const usual = stored[name] === DEFAULT_VALUES[name] ? '' : ` Default:\u00a0${DEFAULT_VALUES[name]}.`;
              return (
                <Field
                  key={name}
                  layout="row"
                  className="px-4 py-3"
                  label={label}
                  description={description + usual}
                  error={errors[name]?.message}
                >
                  <Input
                    inputMode="numeric"
                    autoComplete="off"
                    unit={unit}
                    readOnly={Boolean(needsAdmin)}
                    className={needsAdmin ? '[&_input]:bg-sunken' : undefined}
                    defaultValue={stored[name]}
                    {...form.register(name)}
                  />
                </Field>
              );
            })}
          </div>
          {save.error && <ErrorNotice error={save.error} className="mx-4 mb-3" />}
          <CardFooter>
            <Button variant="ghost" className="mr-auto -ml-3" disabledReason={needsAdmin} onClick={fillInDefaults}>
              Fill in defaults
            </Button>
            <Button
              type="submit"
              loading={save.isPending}
              disabledReason={needsAdmin ?? (isDirty ? null : 'Nothing has been changed.')}
            >
              Save thresholds
            </Button>
          </CardFooter>
        </Card>
      </Form>
    </Section>
  );
}
