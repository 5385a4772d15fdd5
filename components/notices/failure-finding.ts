import type { Finding, PipelineSummary } from '@/lib/model/pipelines/api';

/** The finding that reports the pipeline's own error, so that one trouble does not get two notices. */
export function findingOfError({ error, findings }: Pick<PipelineSummary, 'error' | 'findings'>): Finding | undefined {
  if (!error) return undefined;
  const coded = (wanted: string): Finding | undefined => findings.find(({ code }) => code === wanted);
  if (error.code === 'slot_lost') return coded('slot_lost');
  return coded('pipeline_failed') ?? (error.code.startsWith('source_') ? coded('source_unreachable') : undefined);
}
