// A plan compares a file with the installation, and runs the checks that each of its steps would meet, so that a file
// which cannot be applied is refused before its first change. It is made here because only the server can tell whether
// a secret has changed. It changes nothing, and what is as the file wants it is not even connected to.
import type { PlanRequest } from '@/lib/model/config/document';
import { SECTIONS, subjectOf, type ConfigPlan, type ItemKind, type PlanStep } from '@/lib/model/config/plan';
import type { Store } from '@/lib/store/store';
import { malformed } from '../control-error';
import { planChannel, planThresholds } from './plan-alerts';
import { planPipeline, type Claim } from './plan-pipelines';
import { planSource } from './plan-sources';
import { addStep, named, noting, placeholderId, type Planning } from './planning';
import { readInstallation } from './read-installation';

/** In the order of deletion, since a source has to outlive its pipelines. */
const DELETIONS: { kind: ItemKind; route: string; costs: string[] }[] = [
  { kind: 'channel', route: 'alert-channels', costs: [] },
  {
    kind: 'pipeline',
    route: 'pipelines',
    costs: ["Removes its slots, logs and history for good. The destination's tables stay, and are no longer fed."],
  },
  { kind: 'source', route: 'sources', costs: [] },
];

/** Pipelines start once their channels are there, and nothing is deleted until all else has worked. */
const STAGES: Record<PlanStep['action'], number> = { stop: 0, create: 1, change: 1, start: 2, delete: 3 };

export async function planConfig(store: Store, { config, prune = false }: PlanRequest): Promise<ConfigPlan> {
  const now = await readInstallation(store);
  const planning: Planning = { store, now, problems: [], steps: [] };
  const [sourceItems, pipelineItems] = [config.sources ?? [], config.pipelines ?? []];
  const unlisted = DELETIONS.flatMap((deletion) => {
    const listed: { name: string }[] | null | undefined = config[SECTIONS[deletion.kind]];
    const items = now[SECTIONS[deletion.kind]].filter(({ name }) => listed !== undefined && !named(listed ?? [], name));
    return items.map(({ id, name }) => ({ ...deletion, id, subject: subjectOf(deletion.kind, name) }));
  });
  const pruned = prune ? unlisted : [];
  const stays = ({ id }: { id: string }): boolean => !pruned.some((item) => item.id === id);

  const sources = now.sources.filter((source) => stays(source) && !named(sourceItems, source.name));
  const stopping = now.pipelines
    .filter(({ name }) => named(pipelineItems, name)?.running === false)
    .map(({ id }) => id);
  for (const [index, item] of sourceItems.entries()) {
    const path = ['sources', index];
    await noting(planning, path, async () => {
      sources.push(await planSource(planning, item, path, stopping));
    });
  }

  const pipelines: { id: string; name: string }[] = now.pipelines.filter(stays);
  const claims: Claim[] = [];
  for (const [index, item] of pipelineItems.entries()) {
    const [path, source] = [['pipelines', index], named(sources, item.source)];
    if (!named(pipelines, item.name)) pipelines.push({ id: placeholderId(path), name: item.name });
    await noting(planning, path, async () => {
      if (source) return planPipeline(planning, item, { path, source, claims });
      // A source that the file has and `sources` lacks has had its own problem noted.
      if (named(sourceItems, item.source)) return;
      throw malformed('source', `There would be no source named "${item.source}". List it under sources.`);
    });
  }

  for (const [index, item] of (config.channels ?? []).entries()) {
    const path = ['channels', index];
    await noting(planning, path, () => planChannel(planning, item, path, pipelines));
  }
  await noting(planning, ['thresholds'], () => planThresholds(planning, config.thresholds ?? {}));

  for (const { id, subject, route, costs } of pruned) {
    const user = now.pipelines.find((one) => one.sourceId === id && stays(one) && !named(pipelineItems, one.name));
    const message = user && `Pruning would delete ${subject}, which ${subjectOf('pipeline', user.name)} uses.`;
    if (message) planning.problems.push({ path: ['sources'], message });
    addStep(planning, { action: 'delete', subject, costs, request: { method: 'DELETE', path: `${route}/${id}` } });
  }

  const { problems, steps } = planning;
  return {
    problems,
    steps: problems.length > 0 ? [] : steps.sort((a, b) => STAGES[a.action] - STAGES[b.action]),
    unlisted: prune ? [] : unlisted.map(({ subject }) => subject),
  };
}
