import type { CreatePipelineRequest } from '@/lib/model/api/requests';
import type { Pipeline } from '@/lib/model/pipelines/api';
import { ruleFields } from '@/lib/model/rules/compare-rules';
import { insertPipeline, selectPipelines } from '@/lib/store/pipelines/pipelines';
import { sealDestination } from '@/lib/store/sources/sealed-connection';
import { lockSource } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { listAsQueued } from '@/lib/store/tables/tables';
import { pipelineFields } from '../audit/audited-fields';
import { recordPipelineChange } from '../audit/record-change';
import { found, nameTaken, refusingTakenName } from '../control-error';
import { saveRules } from '../rules/examine-rules';
import { admit } from './preflight/examine';
import { toCandidate } from './preflight/run-preflight';
import { readPipeline } from './read-pipelines';

/** The new pipeline is stopped. Its slots and tables are made when it starts. */
export async function createPipeline(
  store: Store,
  request: CreatePipelineRequest,
  { isSample = false } = {},
): Promise<Pipeline> {
  const { name, sourceId, publication } = request;
  // Ahead of preflight, which would tell a request sent twice that its tables are taken.
  const namesakes = (await selectPipelines(store.db)).filter(
    (other) => !other.isSample && other.name.toLowerCase() === name.toLowerCase(),
  );
  if (namesakes.length > 0 && !isSample) throw nameTaken('pipeline', name);
  const candidate = await toCandidate(store, request);
  const { tables, learnt, ruled, extensions } = await admit(store, candidate);
  const write = store.transaction(async (tx) => {
    found(await lockSource(tx, sourceId, 'key share'), 'source');
    const destination = sealDestination(store, candidate.destination);
    const { purpose, settings } = candidate;
    const fields = { name, sourceId, purpose, publication, settings, ...destination };
    const id = await insertPipeline(tx, { ...fields, isSample, ...learnt });
    await listAsQueued(tx, id, tables);
    await saveRules(store, tx, id, ruled);
    await recordPipelineChange(
      tx,
      { id, name },
      {
        kind: 'change',
        summary: 'Created the pipeline.',
        after: {
          ...pipelineFields(store, fields),
          rules: ruleFields(ruled.rules),
          replaceExistingTables: request.replaceExistingTables,
          createExtensions: extensions.length > 0 ? extensions : undefined,
        },
      },
    );
    return id;
  });
  return readPipeline(store, await refusingTakenName('pipeline', name, write));
}
