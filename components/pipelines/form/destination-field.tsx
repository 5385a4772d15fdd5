import { useState, type ReactNode } from 'react';
import { useFormContext, useFormState } from 'react-hook-form';
import { Button } from '@/components/ui/button';
import { Checkbox } from '@/components/ui/checkbox';
import { CodeBlock, CodeText } from '@/components/ui/code';
import { Field } from '@/components/ui/field';
import { Input, SecretInput, VERBATIM } from '@/components/ui/input';
import type { DestinationField } from '@/lib/model/pipelines/destination-definition';
import { definitionOf } from '@/lib/model/pipelines/destinations-api';
import { parseField, type DestinationValues } from './destination-values';

interface DefinedFieldProps {
  name: string;
  field: DestinationField;
  values: DestinationValues;
  /** The pipeline's destination, if it is of the chosen type. */
  stored: Record<string, unknown> | undefined;
}

/** One of the fields that a destination's definition declares. */
export function DefinedField({ name, field, values, stored }: DefinedFieldProps): ReactNode {
  const { register, setValue, control } = useFormContext<DestinationValues>();
  const { destinationType: type, removedSecrets } = values;
  const { label, secret, isSize, placeholder } = field;
  const error = useFormState({ control }).errors.destinations?.[type]?.[name]?.message;
  const text = values.destinations[type][name];
  const registration = register(`destinations.${type}.${name}`);
  const [generated, setGenerated] = useState<string>();

  if (secret) {
    const canKeep = stored && secret.keptFor.every((other) => stored[other] === parseField(values, other).data);
    const isRemoved = removedSecrets.includes(name);
    const isKept = canKeep && !isRemoved;
    const help = stored && !canKeep ? secret.helpOnceChanged : 'Stored encrypted, and never shown again.';
    const others = removedSecrets.filter((other) => other !== name);
    const { generate, isRequired } = secret;
    const description = [field.help?.(undefined), isKept ? 'Leave blank to keep the stored one.' : help].join(' ');
    function fillIn(value: string): void {
      setValue(`destinations.${type}.${name}`, value, { shouldDirty: true, shouldValidate: true });
      setGenerated(value);
    }
    return (
      <div className="grid grid-cols-1 gap-2">
        <Field label={label} error={error} description={description.trim()}>
          <SecretInput placeholder={isKept ? 'Unchanged' : placeholder} {...registration} />
        </Field>
        {generate &&
          (generated && text === generated ? (
            <CodeBlock code={text} copyLabel={`Copy ${label.toLowerCase()}`} />
          ) : (
            <Button size="sm" className="w-fit" onClick={() => fillIn(generate())}>
              Generate a secret
            </Button>
          ))}
        {canKeep && text === '' && !isRequired && !generate && (
          <Checkbox
            label={`Remove the stored ${label.toLowerCase()}`}
            checked={isRemoved}
            onCheckedChange={(removes) =>
              setValue('removedSecrets', removes ? [...others, name] : others, { shouldDirty: true })
            }
          />
        )}
      </div>
    );
  }

  const { formLayout, hasPostgresConnection } = definitionOf({ type });
  const tidy = parseField(values, name).data;
  const help = field.help?.(typeof tidy === 'string' ? tidy : undefined);
  return (
    <Field
      layout={formLayout === 'rows' ? 'row' : undefined}
      label={
        isSize ? (
          <>
            {label}
            <span className="sr-only"> (MB)</span>
          </>
        ) : (
          label
        )
      }
      optional={field.default === ''}
      error={error}
      description={help && <CodeText text={help} />}
      className={hasPostgresConnection && '-mx-4 border-t px-4 pt-4'}
    >
      {isSize ? (
        <Input inputMode="decimal" autoComplete="off" unit="MB" defaultValue={text} {...registration} />
      ) : (
        <Input
          className="font-mono"
          {...VERBATIM}
          inputMode={field.inputMode}
          placeholder={placeholder}
          defaultValue={text}
          {...registration}
        />
      )}
    </Field>
  );
}
