import type { PipelineSummary } from '@/lib/model/pipelines/api';
import { schemaPrefixOf, type DestinationType, type DestinationView } from '@/lib/model/pipelines/destinations-api';
import type { RulePreviewRequest } from '@/lib/model/rules/api';

/** The pipeline, stored or still in a form, whose rules are previewed. */
export type RuleTarget = Pick<RulePreviewRequest, 'sourceId' | 'publication' | 'destination' | 'pipelineId' | 'rules'>;

/** `view` is undefined while the destination's fields are not valid. */
export function namingOf(type: DestinationType, view: DestinationView | undefined): RuleTarget['destination'] {
  if (!view) return { type };
  return {
    type,
    schemaPrefix: schemaPrefixOf(view) || undefined,
    database: 'database' in view ? view.database : undefined,
  };
}

export function targetOf({ id, sourceId, publication, destination }: PipelineSummary): RuleTarget {
  return { pipelineId: id, sourceId, publication, destination: namingOf(destination.type, destination) };
}
