import { isDeepStrictEqual } from 'node:util';
import { fieldChanges, secret } from '@/lib/model/audit/field-changes';
import type { SourceItem } from '@/lib/model/config/document';
import { subjectOf, type ConfigPath } from '@/lib/model/config/plan';
import { sealConnection, unsealConnection } from '@/lib/store/sources/sealed-connection';
import type { SourceRow } from '@/lib/store/sources/sources';
import { admitSourceAccess } from '../pipelines/preflight/source-access';
import { isSameAccess, isSameConnection, resolveConnection } from '../sources/resolve-connection';
import { meetServer } from '../sources/test-connection';
import { describeSource } from './describe-items';
import { addStep, fromFile, named, placeholderId, type Planning } from './planning';

async function planNewSource(planning: Planning, item: SourceItem, path: ConfigPath): Promise<SourceRow> {
  const connection = resolveConnection(item);
  const { identity } = await meetServer(connection, 'source');
  const [id, { name }] = [placeholderId(path), item];
  addStep(planning, {
    action: 'create',
    subject: subjectOf('source', name),
    request: { method: 'POST', path: 'sources', fromFile: fromFile(path, item), creates: id },
  });
  const rest = { sampleIntervalSeconds: null, lookedAt: null, isSample: false, createdAt: new Date() };
  return { id, name, identity, ...sealConnection(planning.store, connection), ...rest };
}

const OTHER_DATABASE =
  'This is another database than before. Where it lacks the slot of a pipeline, that slot has to be recreated, with a new copy of every table.';

/** Gives the source as it will then be, for its pipelines' preflight. `stopping` has the IDs of those that stop first. */
export async function planSource(
  planning: Planning,
  item: SourceItem,
  path: ConfigPath,
  stopping: string[],
): Promise<SourceRow> {
  const { store, now } = planning;
  const source = named(now.sources, item.name);
  if (!source) return planNewSource(planning, item, path);
  const stored = unsealConnection(store, source);
  const connection = resolveConnection(item, stored);
  const changes = fieldChanges(
    describeSource(source, stored, secret),
    describeSource({ ...source, ...item }, connection, secret),
  );
  if (changes.length === 0) return source;
  const target = isSameConnection(connection, stored) ? undefined : await meetServer(connection, 'source');
  if (target && !isSameAccess(connection, stored)) await admitSourceAccess(store, source, { ...target, connection });
  const reconnected = now.pipelines.filter(({ sourceId }) => target && sourceId === source.id);
  const { identity } = target ?? source;
  const isElsewhere = source.identity !== null && !isDeepStrictEqual(identity, source.identity);
  addStep(planning, {
    action: 'change',
    subject: subjectOf('source', source.name),
    changes,
    costs: reconnected
      .filter(({ id, wanted }) => wanted === 'running' && !stopping.includes(id))
      .map(({ name }) => `Needs a restart of ${subjectOf('pipeline', name)}.`),
    warnings: isElsewhere && reconnected.length > 0 ? [OTHER_DATABASE] : [],
    request: { method: 'PATCH', path: `sources/${source.id}`, fromFile: fromFile(path, item) },
  });
  return { ...source, identity, ...sealConnection(store, connection) };
}
