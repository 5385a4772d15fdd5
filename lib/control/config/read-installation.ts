import { selectChannels, type ChannelRecord } from '@/lib/store/alerts/channels';
import { selectPipelines, type PipelineRecord } from '@/lib/store/pipelines/pipelines';
import { selectSources, type SourceRow } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';

export interface Installation {
  sources: SourceRow[];
  pipelines: PipelineRecord[];
  channels: ChannelRecord[];
}

/** The sample runs on servers that only its own installation has, so files neither hold it nor change it. */
export async function readInstallation({ db }: Store): Promise<Installation> {
  const sources = (await selectSources(db)).filter(({ isSample }) => !isSample);
  const pipelines = (await selectPipelines(db)).filter(({ sourceId }) => sources.some(({ id }) => id === sourceId));
  return { sources, pipelines, channels: await selectChannels(db) };
}

/** Channels of an earlier release may share a name, which a file could not tell apart. */
export function describeNamesakes(name: string): string {
  return `Several channels are named "${name}". Rename all but one under Settings > Alerts.`;
}
