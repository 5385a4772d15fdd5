import type { ReactNode } from 'react';
import { useController } from 'react-hook-form';
import { PURPOSE_LABELS } from '@/components/moves/purpose-labels';
import { ChoiceGroup } from '@/components/ui/field';
import { RadioGroup } from '@/components/ui/radio-group';
import { PURPOSES } from '@/lib/model/moves/purpose';
import type { PipelineValues } from './pipeline-values';

const QUESTION = 'What is the copy for?';
const OPTIONS = PURPOSES.map((value) => ({ value, ...PURPOSE_LABELS[value] }));

export function PurposeField(): ReactNode {
  const { value, onChange } = useController<PipelineValues, 'purpose'>({ name: 'purpose' }).field;
  return (
    <ChoiceGroup title={QUESTION} description="This cannot be changed later.">
      <RadioGroup
        label={QUESTION}
        value={value}
        onValueChange={onChange}
        options={OPTIONS}
        className="sm:grid sm:grid-cols-2 sm:divide-x sm:divide-y-0"
      />
    </ChoiceGroup>
  );
}
