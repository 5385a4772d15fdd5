import pLimit from 'p-limit';
import { found } from '@/lib/control/control-error';
import { thawSql } from '@/lib/control/moves/describe-cutover';
import { dropSlotsSql } from '@/lib/control/pipelines/delete-pipeline';
import { withAnyPipeline } from '@/lib/control/pipelines/with-pipeline';
import type { Environment } from '@/lib/host/environment';
import { SetupError } from '@/lib/host/setup-error';
import { formatAddress, formatCountOf } from '@/lib/model/format';
import { FILE_TYPES, nameKinds, shortNameOf } from '@/lib/model/pipelines/destinations-api';
import { mainSlotName } from '@/lib/model/pipelines/slot-names';
import { isSampleAddress } from '@/lib/model/sample/address';
import { cleanUpAfter } from '@/lib/runner/clean-up';
import { removePipeline, selectLeftoverClaims, selectLeftoverSlots } from '@/lib/store/pipelines/leftovers';
import { selectPipelines, type PipelineRecord } from '@/lib/store/pipelines/pipelines';
import { isAnyRunnerConnected } from '@/lib/store/runner-session';
import { findSource, selectSources } from '@/lib/store/sources/sources';
import type { Store } from '@/lib/store/store';
import { findStore } from '../find-store';
import type { Lifetime } from '../lifetime';
import { printable } from '../query-output';
import { formatSlots, listSlots, nameUnknownSlots } from '../slot-list';

const CLEAN_UPS_AT_ONCE = 8;

/** The sample's slots go with the data folder, and its servers are not running. */
async function pipelinesToDelete(store: Store): Promise<PipelineRecord[]> {
  const samples = (await selectSources(store.db)).filter(({ address }) => isSampleAddress(address));
  return (await selectPipelines(store.db)).filter(({ sourceId }) => !samples.some(({ id }) => id === sourceId));
}

/** As deleting them in the dashboard does, with this process in the runner's part. Returns the warnings. */
async function deleteAndCleanUp(store: Store, pipelines: PipelineRecord[]): Promise<string[]> {
  const warnings: string[] = [];
  for (const { id } of pipelines) {
    await withAnyPipeline(store, id, async (tx, pipeline) => {
      const source = found(await findSource(tx, pipeline.sourceId), 'source');
      const { cutover } = pipeline;
      if (cutover?.needsThaw || (cutover?.state === 'running' && cutover.frozenAt)) {
        const what = `A cutover that did not finish has left ${formatAddress(source.address)} read-only.`;
        warnings.push(`${what} Run this there, and have the application reconnect: ${thawSql(cutover, source)}`);
      }
      await removePipeline(tx, pipeline, source, pipeline.observed.epoch > 0 ? [mainSlotName(id)] : []);
    });
  }
  const leftovers = [...(await selectLeftoverSlots(store.db)), ...(await selectLeftoverClaims(store.db))];
  const limit = pLimit(CLEAN_UPS_AT_ONCE);
  await limit.map(new Set(leftovers.map(({ pipelineId }) => pipelineId)), (id) =>
    cleanUpAfter(store, id, (text) => warnings.push(text)),
  );
  return warnings;
}

/** Returns whether every slot is gone. */
async function nameLeftovers(store: Store): Promise<boolean> {
  for (const { destination, lastError } of await selectLeftoverClaims(store.db)) {
    const reason = lastError ?? "Its files are in another runner's data folder.";
    console.error(
      printable(`The destination ${shortNameOf(destination)} still has a pipeline's checkpoints. ${reason}`),
    );
  }
  const stuck = (await selectLeftoverSlots(store.db)).filter(({ address }) => !isSampleAddress(address));
  for (const { pipelineId, pipelineName, address, secret, lastError } of stuck) {
    console.error(
      printable(`The slots of "${pipelineName}" are still on ${formatAddress(address)}. ${lastError ?? ''}`),
    );
    const advice = secret === null ? 'Run this there' : 'Run this command again, or run this there';
    console.error(`${advice}:\n${dropSlotsSql(pipelineId)}\n`);
  }
  return stuck.length === 0;
}

export async function uninstall(
  { yes }: { yes: boolean },
  environment: Environment,
  lifetime: Lifetime,
): Promise<void> {
  const store = await findStore(environment, lifetime);
  if (await isAnyRunnerConnected(store.db))
    throw new SetupError('Tailrace is running. Stop it, and every runner, first.');
  const pipelines = await pipelinesToDelete(store);
  const count = formatCountOf(pipelines.length, 'pipeline');
  const slots = (await listSlots(store)).filter(({ pipeline }) => pipeline !== null);
  const inUse = slots.find(({ connected }) => connected);
  if (inUse) {
    throw new SetupError(
      `The slot ${inUse.name} is in use, and not by a runner of this state store. Nothing was changed. ` +
        'If Tailrace has only just ended, try again in a minute. If it has moved, or this is a trial restore, just delete the data folder: its pipelines run elsewhere.',
    );
  }
  if (!yes) {
    console.log(`This would delete ${count} for good, and drop these slots:\n\n${formatSlots(slots)}\n`);
    throw new SetupError('Nothing was changed. To go ahead: tailrace uninstall --yes');
  }
  const warnings = await lifetime.unlessStopped(deleteAndCleanUp(store, pipelines));
  console.log(`Deleted ${count}. Source tables, publications and the destinations' data are as they were.`);
  for (const warning of warnings) console.error(printable(warning));
  if (await nameLeftovers(store)) {
    console.log(
      `None of their slots is left${warnings.length > 0 ? ' on the hosts that answered' : ''}. You can delete ${environment.dataDir}, once you have any ${nameKinds(FILE_TYPES)} files out.`,
    );
  } else process.exitCode = 1;
  nameUnknownSlots(await listSlots(store));
}
