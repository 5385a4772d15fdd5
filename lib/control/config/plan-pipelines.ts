import { fieldChanges, secret } from '@/lib/model/audit/field-changes';
import type { PipelineItem } from '@/lib/model/config/document';
import { subjectOf, type ConfigPath } from '@/lib/model/config/plan';
import { definitionOf, whyNotComparable } from '@/lib/model/pipelines/destinations-api';
import { ruleFields } from '@/lib/model/rules/compare-rules';
import { listTables } from '@/lib/model/tables/table-list';
import { tableKey } from '@/lib/model/tables/table-name';
import type { VerificationScheduleRequest } from '@/lib/model/verification/api';
import type { PipelineRecord } from '@/lib/store/pipelines/pipelines';
import { unsealDestination } from '@/lib/store/sources/sealed-connection';
import type { SourceRow } from '@/lib/store/sources/sources';
import { findSchedule } from '@/lib/store/verification/schedules';
import { malformed } from '../control-error';
import { destinationDatabase, mayBeSameDatabase, type Database } from '../pipelines/preflight/compare-databases';
import { requirePreflight, type Candidate, type Examination } from '../pipelines/preflight/examine';
import { candidateOn } from '../pipelines/preflight/run-preflight';
import { previewEdit } from '../pipelines/update-pipeline';
import { refuseIfFinished } from '../pipelines/with-pipeline';
import { describePipeline, describeSchedule } from './describe-items';
import { describeCopy, listEditCosts } from './pipeline-costs';
import { addStep, describeCheck, fromFile, named, placeholderId, type Planning } from './planning';

/** The tables that an earlier pipeline of the file is going to take. Preflight knows only of pipelines that exist. */
export interface Claim {
  name: string;
  place: Database;
  tableKeys: Set<string>;
}

async function claimTables(claims: Claim[], name: string, candidate: Candidate, found: Examination): Promise<void> {
  const place = destinationDatabase(candidate.destination, found.learnt.destinationIdentity);
  if (!place.identity || definitionOf(candidate.destination).keepsNoRows) return;
  const tables = found.targets;
  for (const other of claims) {
    const shared = tables.filter((table) => other.tableKeys.has(tableKey(table)));
    if (shared.length === 0 || !(await mayBeSameDatabase(place, other.place))) continue;
    const { room } = definitionOf(candidate.destination).advice;
    throw malformed(
      'destination',
      `The pipeline "${other.name}" would also feed ${listTables(shared)}. Give one of them ${room}.`,
    );
  }
  claims.push({ name, place, tableKeys: new Set(tables.map(tableKey)) });
}

interface Wanted {
  /** Those that the API's own request has. */
  fields: Omit<PipelineItem, 'source' | 'running' | 'verificationSchedule'>;
  path: ConfigPath;
  source: SourceRow;
  claims: Claim[];
}

async function planCreation(planning: Planning, { fields, path, source, claims }: Wanted): Promise<void> {
  // Applying the file again, once the finished pipeline has been deleted, would write over the new database.
  if (fields.purpose === 'move' && fields.replaceExistingTables) {
    const message =
      'A file cannot confirm replacing tables for a move. Choose an empty database, or use the dashboard.';
    throw malformed('replaceExistingTables', message);
  }
  const candidate = await candidateOn(planning.store, source, fields);
  const examination = await requirePreflight(planning.store, candidate);
  await claimTables(claims, fields.name, candidate, examination);
  const body = { sourceId: source.id };
  addStep(planning, {
    action: 'create',
    subject: subjectOf('pipeline', fields.name),
    costs: [`Begins with ${describeCopy(candidate, examination)}.`],
    warnings: examination.checks.map(describeCheck),
    request: {
      method: 'POST',
      path: 'pipelines',
      body,
      fromFile: fromFile(path, fields),
      creates: placeholderId(path),
    },
  });
}

async function planEdit(planning: Planning, current: PipelineRecord, wanted: Wanted): Promise<void> {
  const [{ store }, { path, source, claims }] = [planning, wanted];
  if (source.id !== current.sourceId) {
    throw malformed(
      'source',
      "A pipeline's source cannot be changed. To rename a source, do so in the dashboard first.",
    );
  }
  // A consent that stays in the file must not cover whatever is at a later destination.
  const { replaceExistingTables, createExtensions, ...fields } = wanted.fields;
  const candidate = await candidateOn(store, source, fields, current);
  const preview = await previewEdit(store, fields, candidate, current);
  if (preview.changes.length === 0) return;
  if (preview.examination) await claimTables(claims, fields.name, candidate, preview.examination);
  addStep(planning, {
    action: 'change',
    subject: subjectOf('pipeline', current.name),
    changes: fieldChanges(
      describePipeline(
        { ...current, rules: ruleFields(candidate.savedRules.rules) },
        unsealDestination(store, current),
        secret,
      ),
      describePipeline(
        { ...current, ...fields, settings: candidate.settings, rules: ruleFields(candidate.rules) },
        candidate.destination,
        secret,
      ),
    ),
    costs: await listEditCosts(store, preview, candidate, current),
    warnings: preview.warnings.map(describeCheck),
    request: { method: 'PATCH', path: `pipelines/${current.id}`, fromFile: fromFile(path, fields) },
  });
}

async function planSchedule(
  planning: Planning,
  id: string,
  name: string,
  body: VerificationScheduleRequest,
): Promise<void> {
  const { everyHours, alignedTo } = body;
  const before = describeSchedule(await findSchedule(planning.store.db, id));
  if (everyHours === before.everyHours && alignedTo === undefined) return;
  const after =
    everyHours && alignedTo ? describeSchedule({ everyHours, nextAt: new Date(alignedTo) }) : { everyHours };
  const changes = fieldChanges(before, after);
  if (changes.length === 0) return;
  addStep(planning, {
    action: 'change',
    subject: `the verification schedule of ${subjectOf('pipeline', name)}`,
    changes,
    request: { method: 'PUT', path: `pipelines/${id}/verification-schedule`, body },
  });
}

export async function planPipeline(
  planning: Planning,
  item: PipelineItem,
  where: Omit<Wanted, 'fields'>,
): Promise<void> {
  const { source, running, verificationSchedule, ...fields } = item;
  const current = named(planning.now.pipelines, item.name);
  const [id, subject] = [current?.id ?? placeholderId(where.path), subjectOf('pipeline', item.name)];
  if (current && running) refuseIfFinished(current);
  // A stop comes before every edit, which then restarts nothing.
  const edited = current && running === false ? { ...current, wanted: 'stopped' as const } : current;
  await (edited ? planEdit(planning, edited, { ...where, fields }) : planCreation(planning, { ...where, fields }));
  const obstacle = verificationSchedule?.everyHours && whyNotComparable(item.destination);
  if (obstacle) throw malformed('verificationSchedule', obstacle);
  if (verificationSchedule) await planSchedule(planning, id, item.name, verificationSchedule);
  if (running === false && current?.wanted === 'running') {
    const costs = ['Its slot retains WAL on the source until it is started again.'];
    addStep(planning, { action: 'stop', subject, costs, request: { method: 'POST', path: `pipelines/${id}/stop` } });
  }
  // A run that failed between creating a pipeline and starting it is finished by the next.
  const isNew = !current || current.revision === 0;
  if ((running ?? isNew) && current?.wanted !== 'running') {
    const costs = current && isNew ? ['It has never run, so it begins with a copy.'] : [];
    addStep(planning, { action: 'start', subject, costs, request: { method: 'POST', path: `pipelines/${id}/start` } });
  }
}
