import { useQuery } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { Checkbox } from '@/components/ui/checkbox';
import { ChoiceGroup } from '@/components/ui/field';
import { Segmented } from '@/components/ui/radio-group';
import { Skeleton } from '@/components/ui/skeleton';
import { pipelinesQuery } from '@/lib/client/pipelines';
import { SEVERITIES, type AlertChannel } from '@/lib/model/alerts/channels';
import { SEVERITY_LABELS } from '@/lib/model/state-labels';

type Choice = Pick<AlertChannel, 'severities' | 'pipelineIds'>;
type OnChange = (change: Partial<Choice>) => void;

const SCOPES = [
  { value: 'all', label: 'All' },
  { value: 'chosen', label: 'Chosen' },
] as const;

function PipelineChoice({ chosen, onChange }: { chosen: string[]; onChange: OnChange }): ReactNode {
  const { data: pipelines, error } = useQuery(pipelinesQuery());
  if (!pipelines) return error ? <p className="text-danger">{error.message}</p> : <Skeleton className="h-10" />;
  // Taken from the list, so that a pipeline which has been deleted meanwhile drops out.
  const toggle = (toggled: string): void =>
    onChange({ pipelineIds: pipelines.map(({ id }) => id).filter((id) => chosen.includes(id) !== (id === toggled)) });
  return (
    <div
      role="group"
      aria-label="Chosen pipelines"
      className="border-line-strong relative grid max-h-44 gap-2 overflow-y-auto rounded-md border px-3 py-2.5 wrap-anywhere"
    >
      {pipelines.map(({ id, name }) => (
        <Checkbox key={id} label={name} checked={chosen.includes(id)} onCheckedChange={() => toggle(id)} />
      ))}
      {pipelines.length === 0 && <p className="text-faint">There are no pipelines yet.</p>}
    </div>
  );
}

export function ChannelRouting({ severities, pipelineIds, onChange }: Choice & { onChange: OnChange }): ReactNode {
  return (
    <div className="grid gap-4 border-t pt-4">
      <ChoiceGroup
        title="Severities"
        description="Info is for events that need no resolving, such as a recreated slot."
      >
        <div role="group" aria-label="Severities" className="flex flex-wrap gap-x-6 gap-y-2">
          {SEVERITIES.map((severity) => (
            <Checkbox
              key={severity}
              label={SEVERITY_LABELS[severity].label}
              checked={severities.includes(severity)}
              onCheckedChange={(checked) =>
                onChange({
                  severities: SEVERITIES.filter((one) => (one === severity ? checked : severities.includes(one))),
                })
              }
            />
          ))}
        </div>
      </ChoiceGroup>
      <ChoiceGroup
        title="Pipelines"
        description={
          pipelineIds
            ? 'Their alerts, and those of their sources.'
            : 'Every pipeline and source, also those added later.'
        }
        action={
          <Segmented
            label="Pipelines"
            options={SCOPES}
            value={pipelineIds ? 'chosen' : 'all'}
            onValueChange={(scope) => onChange({ pipelineIds: scope === 'all' ? null : [] })}
          />
        }
      >
        {pipelineIds && <PipelineChoice chosen={pipelineIds} onChange={onChange} />}
      </ChoiceGroup>
    </div>
  );
}
