'use client';

import { Fragment, useId, type ReactNode } from 'react';
import { useController } from 'react-hook-form';
import { Field } from '@/components/ui/field';
import { Input } from '@/components/ui/input';
import { Reveal } from '@/components/ui/reveal';
import { Select } from '@/components/ui/select';
import { SETTING_GROUPS, SETTINGS, type ChoiceField, type NumberField } from '@/lib/model/pipelines/settings';
import { FoldingCard, type Folding } from './folding-card';
import type { PipelineValues } from './pipeline-values';
import { RecreateEffects } from './recreate-effects';
import { ADVANCED_KEYS, isOptional, isWord, takesBytes, unitBeside, type AdvancedKey } from './settings-values';

/** The choice that stands for a number, beside a setting's words. */
const FIGURE = 'figure';

function NumberSetting({ setting, field }: { setting: AdvancedKey; field: NumberField }): ReactNode {
  const { boxLabel = SETTINGS[setting].label, unit, help, whenEmpty = 'Not set', words } = field;
  const { field: control, fieldState } = useController<PipelineValues, `settings.${AdvancedKey}`>({
    name: `settings.${setting}`,
  });
  const { value, onChange } = control;
  const figureId = useId();
  const hasFigure = !isWord(setting, value);
  const box = {
    // A phone's keypad for decimals has no letters for a unit.
    inputMode: takesBytes(setting) ? 'text' : 'decimal',
    autoComplete: 'off',
    unit: unitBeside(setting, value),
    placeholder: isOptional(setting) ? whenEmpty : undefined,
    ...control,
  } as const;
  return (
    <Field
      layout="row"
      label={
        <>
          {boxLabel}
          {unit && !words && <span className="sr-only"> ({unit})</span>}
        </>
      }
      description={help}
      error={fieldState.error?.message}
    >
      {words ? (
        <>
          <Select
            value={hasFigure ? FIGURE : value}
            onValueChange={(chosen) => onChange(chosen === FIGURE ? '' : chosen)}
            options={Object.entries({ ...words, [FIGURE]: 'A figure' }).map(([value, label]) => ({ value, label }))}
          />
          {hasFigure && <Input {...box} id={figureId} aria-label={unit ? `${boxLabel} (${unit})` : boxLabel} />}
        </>
      ) : (
        <Input {...box} />
      )}
    </Field>
  );
}

function ChoiceSetting({ setting, field }: { setting: AdvancedKey; field: ChoiceField }): ReactNode {
  const { value, onChange } = useController<PipelineValues, `settings.${AdvancedKey}`>({
    name: `settings.${setting}`,
  }).field;
  const options = Object.entries(field.options).map(([option, label]) => ({ value: option, label }));
  return (
    <Field layout="row" label={SETTINGS[setting].label} description={field.help}>
      <Select value={value} onValueChange={onChange} options={options} />
    </Field>
  );
}

/** What choosing Recreate slot will do. */
function SlotBehaviorEffects({ isSlotLost }: { isSlotLost: boolean }): ReactNode {
  const { field, fieldState } = useController<PipelineValues, 'settings.invalidatedSlotBehavior'>({
    name: 'settings.invalidatedSlotBehavior',
  });
  // Just chosen, they could lie under the bar with the button that applies them.
  const effects = field.value === 'recreate' && <RecreateEffects isSlotLost={isSlotLost} />;
  return fieldState.isDirty ? <Reveal of={field.value === 'recreate'}>{effects}</Reveal> : effects;
}

function Group({ title, isSlotLost }: { title: string; isSlotLost: boolean }): ReactNode {
  return (
    <section aria-label={title} className="grid grid-cols-1 gap-4 border-t p-4">
      <h3 className="text-faint font-mono text-[0.6875rem] leading-4 tracking-wider uppercase">{title}</h3>
      {ADVANCED_KEYS.map((setting) => {
        const { field } = SETTINGS[setting];
        if (field.kind === 'tables' || field.group !== title) return null;
        return (
          <Fragment key={setting}>
            {field.kind === 'number' && <NumberSetting setting={setting} field={field} />}
            {field.kind === 'choice' && <ChoiceSetting setting={setting} field={field} />}
            {setting === 'invalidatedSlotBehavior' && <SlotBehaviorEffects isSlotLost={isSlotLost} />}
          </Fragment>
        );
      })}
    </section>
  );
}

export function AdvancedSettings({ isSlotLost = false, ...folding }: Folding & { isSlotLost?: boolean }): ReactNode {
  return (
    <FoldingCard
      title="Advanced settings"
      description="Recovery, speed and cost. The defaults suit most pipelines."
      {...folding}
    >
      {SETTING_GROUPS.map((title) => (
        <Group key={title} title={title} isSlotLost={isSlotLost} />
      ))}
    </FoldingCard>
  );
}
