import { CopyNeeded, DestinationDown } from '@/lib/engine/contract/errors';
import { withPlace, type TablePlace, type TableRecord } from '@/lib/engine/contract/records';
import { DiagnosedError } from '@/lib/model/failure';
import { checkTable, readOccupants } from './catalog';
import type { Context } from './context';
import { viewName } from './definition';
import { PassingTrouble } from './errors';
import { columnAt, dataFields } from './layout';
import { versionsName } from './names';
import { CLAIM_KEY, onlyAddsRows, planEntry, publish, type Plan } from './publish';

/**
 * ClickHouse has hundreds of errors, and one that Tailrace does not know may well pass. Every table waits while a plan
 * is tried again, which for this many openings is about 15 seconds.
 */
const MOST_FAILED_OPENINGS = 4;

/** A repair would write to the same table in the same way, and fail again. */
const stale = (reason: string): TablePlace => ({ kind: 'stale', reason, bySchemaChange: false, needsCopy: true });

function halted({ diagnosis }: DiagnosedError): TablePlace {
  const hint = `${diagnosis.hint ?? ''} Then restart the table.`;
  const since = new Date().toISOString();
  return { kind: 'halted', failure: { ...diagnosis, hint, step: 'ingestion', since, attempts: 1, nextRetryAt: null } };
}

async function placeAfter(context: Context, plan: Plan, rows: Buffer, error: unknown): Promise<TablePlace> {
  if (error instanceof CopyNeeded) return stale(error.message);
  if (error instanceof PassingTrouble) throw new DestinationDown(error.details);
  if (error instanceof DestinationDown || !(error instanceof DiagnosedError)) throw error;
  // A halted table would keep its staging table, which has missed this commit and which no user can mend.
  if (error.diagnosis.code !== 'destination_error' && !plan.isStaging) return halted(error);

  const failedOpenings = (plan.failedOpenings ?? 0) + 1;
  if (failedOpenings < MOST_FAILED_OPENINGS) {
    await context.state.write([planEntry({ ...plan, failedOpenings }, rows)]);
    throw new DestinationDown(error.details);
  }
  const unwritten = stale(`Changes to it could not be written. ${error.diagnosis.summary}`);
  if (plan.isStaging) return unwritten;
  // A copy is retried without holding up other tables. But a materialized view sees no copied rows, so it would be
  // left without this commit's and nobody would know.
  const occupants = await readOccupants(context.connection, [versionsName((plan.previous ?? plan.layout).table)]);
  if ([...occupants.values()].some(({ materializedViews }) => materializedViews.length > 0)) return halted(error);
  return unwritten;
}

/**
 * A plan that is given up may have added columns, which the next copy would otherwise take for a user's. It may also have
 * put its table in place, whose kept rows must then be read by the new layout, and not be masked again.
 */
async function noteWhatWasDone(
  { connection, claims, state }: Context,
  { base, previous, layout, isStaging }: Plan,
): Promise<void> {
  const claim = previous && claims.of(previous.table);
  if (!claim || isStaging) return;
  const name = versionsName(layout.table);
  const isReplaced =
    base.uuid !== claim.uuid && (await readOccupants(connection, [name])).get(name)?.uuid === base.uuid;
  const mayAlsoHave = dataFields(isReplaced ? base.layout : layout).map((field) => field.name);
  const noted = { ...(isReplaced ? { layout, uuid: base.uuid } : claim), mayAlsoHave };
  await state.write([{ key: CLAIM_KEY + viewName(noted.layout.table), value: noted }]);
  claims.set(noted);
}

/**
 * The records that change when a plan is given up. A history has no place of its own, so its table takes `place`, and
 * the next copy makes up for what the history missed. Its record loses the masks that never arrived, to get them then.
 */
export function recordsAfterLoss(
  { claims }: Context,
  records: TableRecord[],
  { layout }: Plan,
  place: TablePlace,
): TableRecord[] {
  const own = records.find(({ shape }) => shape.oid === layout.oid);
  const table = records.find(({ shape }) => shape.oid === (own?.shape.historyOf?.oid ?? layout.oid));
  const placed = table ? [withPlace(table, place)] : [];
  const stored = own?.shape.historyOf && claims.lastOf(own.shape)?.layout;
  if (!own || !stored) return placed;
  const columns = own.shape.columns.map((one) => ({
    ...one,
    mask: (columnAt(stored, one.attnum) ?? { masking: one }).masking?.mask,
  }));
  return [...placed, { ...own, shape: { ...own.shape, columns } }];
}

/**
 * Carries out a plan that an earlier opening committed. Where ClickHouse will not have it, the table has missed changes
 * that the source no longer keeps, and this returns the place that it has to take so that the others can go on.
 */
export async function recoverPlan(context: Context, plan: Plan, rows: Buffer): Promise<TablePlace | undefined> {
  try {
    const { base, layout } = plan;
    if (onlyAddsRows(plan)) await checkTable(context.connection, base.name, base.uuid, layout);
    else if (plan.isStaging && !(await readOccupants(context.connection, [base.name])).has(base.name))
      throw new CopyNeeded('Its unfinished copy is gone from the destination.');
    await publish(context, plan, rows);
    return undefined;
  } catch (error) {
    const place = await placeAfter(context, plan, rows, error);
    await noteWhatWasDone(context, plan);
    return place;
  }
}
