import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { useWatch } from 'react-hook-form';
import type { PipelineValues } from '@/components/pipelines/form/pipeline-values';
import { publicationsQuery } from '@/lib/client/publications';
import type { Publication } from '@/lib/model/sources/api';

interface Publications {
  query: UseQueryResult<Publication[]>;
  /** Undefined until one is chosen, and while the source cannot be read. */
  chosen: Publication | undefined;
}

/** The publications of the source that is chosen in the form around the caller. */
export function usePublications(): Publications {
  const [sourceId, name] = useWatch<PipelineValues, ['sourceId', 'publication']>({ name: ['sourceId', 'publication'] });
  const query = useQuery(publicationsQuery(sourceId));
  return { query, chosen: query.data?.find((publication) => publication.name === name) };
}
