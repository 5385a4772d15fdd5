'use client';

import { ChevronRight } from 'lucide-react';
import { useId, type ReactNode } from 'react';
import { useController, useFormContext, useFormState } from 'react-hook-form';
import { Card } from '@/components/ui/card';
import { cn } from '@/components/ui/class-names';
import { Field } from '@/components/ui/field';
import { Input } from '@/components/ui/input';
import { Reveal } from '@/components/ui/reveal';
import { Select } from '@/components/ui/select';
import type { PipelineValues } from './pipeline-values';
import { RecreateEffects } from './recreate-effects';
import type { NumericSetting } from './settings-values';

interface NumberFieldProps {
  setting: NumericSetting;
  label: string;
  unit?: string;
  placeholder?: string;
  children: string;
}

function NumberField({ setting, label, unit, placeholder, children }: NumberFieldProps): ReactNode {
  const { register, getValues, control } = useFormContext<PipelineValues>();
  const { errors } = useFormState({ control });
  return (
    <Field
      layout="row"
      label={
        <>
          {label}
          {unit && <span className="sr-only"> ({unit})</span>}
        </>
      }
      description={children}
      error={errors.settings?.[setting]?.message}
    >
      <Input
        inputMode="decimal"
        autoComplete="off"
        unit={unit}
        placeholder={placeholder}
        defaultValue={getValues(`settings.${setting}`)}
        {...register(`settings.${setting}`)}
      />
    </Field>
  );
}

function Group({ title, children }: { title: string; children: ReactNode }): ReactNode {
  return (
    <section aria-label={title} className="grid grid-cols-1 gap-4 border-t p-4">
      <h3 className="text-faint font-mono text-[0.6875rem] leading-4 tracking-wider uppercase">{title}</h3>
      {children}
    </section>
  );
}

function RecoveryGroup({ isSlotLost }: { isSlotLost: boolean }): ReactNode {
  const {
    field: slot,
    fieldState: { isDirty },
  } = useController<PipelineValues, 'settings.invalidatedSlotBehavior'>({
    name: 'settings.invalidatedSlotBehavior',
  });
  const { field: schema } = useController<PipelineValues, 'settings.onSchemaChange'>({
    name: 'settings.onSchemaChange',
  });
  // Just chosen, they could lie under the bar with the button that applies them.
  const effects = slot.value === 'recreate' && <RecreateEffects isSlotLost={isSlotLost} />;
  return (
    <Group title="Recovery">
      <Field
        layout="row"
        label="Invalidated slot behavior"
        description="For when the slot is lost, as after the source has removed WAL that it still needs."
      >
        <Select
          value={slot.value}
          onValueChange={slot.onChange}
          options={[
            { value: 'block', label: 'Block startup' },
            { value: 'recreate', label: 'Recreate slot' },
          ]}
        />
      </Field>
      {isDirty ? <Reveal of={slot.value === 'recreate'}>{effects}</Reveal> : effects}
      <Field layout="row" label="On schema change" description="For a change that cannot be applied in place.">
        <Select
          value={schema.value}
          onValueChange={schema.onChange}
          options={[
            { value: 'recopy', label: 'Copy again when needed' },
            { value: 'error', label: 'Stop that table with an error' },
          ]}
        />
      </Field>
      <NumberField setting="maxAutomaticCopyBytes" label="Largest automatic copy" unit="GB">
        A larger table that needs copying again waits in Error for you.
      </NumberField>
      <NumberField setting="maxTableWalBytes" label="WAL kept for a failing or paused table" unit="GB">
        Past this, the table’s slot is dropped and it needs a new copy.
      </NumberField>
      <NumberField setting="giveUpAfterAttempts" label="Give up after" unit="attempts">
        A failing step is retried at least this many times.
      </NumberField>
      <NumberField setting="giveUpAfterMs" label="Give up no sooner than" unit="hours">
        Retries end only once both limits have been reached.
      </NumberField>
    </Group>
  );
}

interface AdvancedSettingsProps {
  open: boolean;
  onOpenChange: (open: boolean) => void;
  isSlotLost?: boolean;
}

export function AdvancedSettings({ open, onOpenChange, isSlotLost = false }: AdvancedSettingsProps): ReactNode {
  const id = useId();
  return (
    <Card>
      <h2>
        <button
          type="button"
          aria-expanded={open}
          aria-controls={id}
          onClick={() => onOpenChange(!open)}
          className="hover:bg-sunken flex w-full items-center gap-4 rounded-lg px-4 py-3 text-left -outline-offset-2"
        >
          <span className="flex-1">
            <span className="block text-base font-medium">Advanced settings</span>
            <span className="text-faint block">Recovery, speed and cost. The defaults suit most pipelines.</span>
          </span>
          <ChevronRight aria-hidden className={cn('text-faint size-4 transition-transform', open && 'rotate-90')} />
        </button>
      </h2>
      <div id={id} hidden={!open}>
        <RecoveryGroup isSlotLost={isSlotLost} />
        <Group title="Speed">
          <NumberField setting="batchWaitMs" label="Batch wait time" unit="ms">
            How long to gather changes before a write. At 0, they go as soon as the destination is free.
          </NumberField>
          <NumberField setting="tableSyncWorkers" label="Table sync workers">
            How many tables are copied at once. Each worker takes at most one extra slot.
          </NumberField>
          <NumberField setting="copyConnectionsPerTable" label="Initial sync connections per table">
            Used for large tables only. More connections put more load on the source.
          </NumberField>
        </Group>
        <Group title="Cost">
          <NumberField setting="costPerGbCopied" label="Cost per GB copied" placeholder="Not set">
            Your own rate, in your own currency. It is used in estimates only.
          </NumberField>
          <NumberField setting="costPerGbStreamed" label="Cost per GB streamed" placeholder="Not set">
            The same, for ongoing changes.
          </NumberField>
        </Group>
      </div>
    </Card>
  );
}
