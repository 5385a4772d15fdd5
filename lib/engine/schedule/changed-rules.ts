// An edit of the rules starts a new process. The stream would come to it only after its backlog, and until then go on
// sending what is now to be masked. So the tables that it concerns give up their positions as a session begins.
// One that had stopped gets a new start, as the edit may be its cure.
import { withPlace, type TableRecord } from '../contract/records';
import { whyRulesChanged } from '../schema/plan-change';
import type { Session } from '../session-context';
import { stale } from '../tables/lifecycle';

export function takeUpRules({ catalog, log }: Session, record: TableRecord): TableRecord {
  const current = catalog.latest.tables.get(record.shape.oid);
  const { place } = record;
  const isAwaited = place.kind === 'stale' && (place.isRequested === true || place.request !== undefined);
  const reason = current && !isAwaited ? whyRulesChanged(record.shape, current) : undefined;
  if (reason === undefined) return record;
  log.note({ code: 'copy_needed', text: `${reason} Its rows are written anew.`, table: current, notable: true });
  // An unfinished copy is given up, since its rows were read under the old rules.
  const needsCopy = record.load?.method === 'copy';
  return withPlace(record, stale({ reason, bySchemaChange: false, isRequested: true, needsCopy }));
}
