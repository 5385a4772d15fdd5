import { MOST_CHANNELS, SEVERITIES } from '@/lib/model/alerts/channels';
import { thresholdsSchema, type Thresholds } from '@/lib/model/alerts/thresholds';
import { fieldChanges, secret } from '@/lib/model/audit/field-changes';
import type { ChannelItem } from '@/lib/model/config/document';
import { isSameName, subjectOf, type ConfigPath } from '@/lib/model/config/plan';
import { currentThresholds } from '../alerts/alert-settings';
import { openChannel, refuseGuardedAddress, withChange } from '../alerts/manage-channels';
import { malformed } from '../control-error';
import { describeChannel } from './describe-items';
import { addStep, fromFile, named, type Planning } from './planning';
import { describeNamesakes } from './read-installation';

/** `pipelines` are those that there will be. */
export async function planChannel(
  planning: Planning,
  { pipelines: names, ...fields }: ChannelItem,
  path: ConfigPath,
  pipelines: { id: string; name: string }[],
): Promise<void> {
  const { store, now, steps } = planning;
  const { name, type } = fields;
  const [current, namesake] = now.channels.filter((channel) => isSameName(channel.name, name));
  if (namesake) throw malformed('name', describeNamesakes(name));
  const chosen = names?.map((wanted) => {
    const pipeline = named(pipelines, wanted);
    if (!pipeline) throw malformed('pipelines', `There would be no pipeline named "${wanted}".`);
    return pipeline.id;
  });
  // A file cannot name the sample's pipeline, so a channel that has chosen it keeps it.
  const unnamed = current?.pipelineIds?.filter((id) => !now.pipelines.some((pipeline) => pipeline.id === id)) ?? [];
  const body = names === undefined ? {} : { pipelineIds: chosen ? [...chosen, ...unnamed] : null };
  const before = current ? openChannel(store, current) : { name, type, severities: [...SEVERITIES], pipelineIds: null };
  const after = withChange(before, { ...fields, ...body });
  const known = [...now.pipelines, ...pipelines.filter((pipeline) => !named(now.pipelines, pipeline.name))];
  const changes = fieldChanges(describeChannel(before, known, secret), describeChannel(after, known, secret));
  if (current && changes.length === 0) return;
  await refuseGuardedAddress(type, fields);
  const [subject, content] = [subjectOf('channel', name), { body, fromFile: fromFile(path, fields) }];
  if (current) {
    const request = { method: 'PATCH', path: `alert-channels/${current.id}`, ...content } as const;
    addStep(planning, { action: 'change', subject, changes, request });
    return;
  }
  if (now.channels.length + steps.filter(({ request }) => request.path === 'alert-channels').length >= MOST_CHANNELS)
    throw malformed(
      undefined,
      `There can be ${MOST_CHANNELS} channels at most, counting any that are pruned afterwards.`,
    );
  addStep(planning, { action: 'create', subject, request: { method: 'POST', path: 'alert-channels', ...content } });
}

export async function planThresholds(planning: Planning, body: Partial<Thresholds>): Promise<void> {
  const before = await currentThresholds(planning.store);
  const after = { ...before, ...body };
  const [issue] = thresholdsSchema.safeParse(after).error?.issues ?? [];
  if (issue) throw malformed(issue.path.join('.'), issue.message);
  const changes = fieldChanges(before, after);
  const request = { method: 'PATCH', path: 'thresholds', body } as const;
  if (changes.length > 0) addStep(planning, { action: 'change', subject: 'the thresholds', changes, request });
}
