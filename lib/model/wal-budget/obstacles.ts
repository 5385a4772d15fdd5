// A repair makes a table equal to what the source holds now. That replaces the changes which a dropped slot held only
// where the table is meant to be equal to the source. Every kind of table that is not belongs in this file's list.
import { definitionOf } from '../pipelines/destinations-api';
import { isInInitialSync, type Settings } from '../pipelines/settings';
import type { Keep } from '../rules/rules';
import type { Publication } from '../sources/api';
import { listTables } from '../tables/table-list';
import type { TableName } from '../tables/table-name';
import type { Obstacle } from './api';

const OPERATIONS = ['insert', 'update', 'delete', 'truncate'] as const;

export const PUBLICATION_MISSING: Obstacle = {
  code: 'publication_missing',
  message: 'The publication is missing, so what it sends is not known.',
};

export interface RepairFacts {
  destination?: { type: string };
  settings: Pick<Settings, 'initialSync'>;
  /** Undefined if the source has no publication of that name. */
  operations: Publication['operations'] | undefined;
  /** `startedEmpty` says that the table's latest load left the existing rows out, whatever the setting is now. */
  tables: (TableName & { startedEmpty?: boolean | null; keep?: Keep })[];
}

function leftOutOfInitialSync({ settings, tables }: RepairFacts): Obstacle | undefined {
  const leftOut = tables.filter((table) => table.startedEmpty || !isInInitialSync(settings.initialSync, table));
  if (leftOut.length === 0) return undefined;
  const message = `${listTables(leftOut)} ${leftOut.length === 1 ? 'is' : 'are'} left out of the initial sync.`;
  return { code: 'left_out_of_initial_sync', message };
}

function operationsOmitted({ operations }: RepairFacts): Obstacle | undefined {
  if (!operations) return PUBLICATION_MISSING;
  const omitted = OPERATIONS.filter((one) => !operations.includes(one)).map((one) => `${one}s`);
  if (omitted.length === 0) return undefined;
  const list = new Intl.ListFormat('en-GB').format(omitted);
  return { code: 'operations_omitted', message: `The publication leaves out ${list}.` };
}

function everyChangeWanted({ destination }: RepairFacts): Obstacle | undefined {
  if (!destination || !definitionOf(destination).keepsNoRows) return undefined;
  return { code: 'every_change_wanted', message: 'The receiver is sent each change, which only the slot holds.' };
}

function rowsKept({ tables }: RepairFacts): Obstacle | undefined {
  const keeping = tables.filter(({ keep }) => keep === 'deleted' || keep === 'history');
  if (keeping.length === 0) return undefined;
  const message = `${listTables(keeping)} ${keeping.length === 1 ? 'keeps' : 'keep'} deleted rows or history, which the source does not have.`;
  return { code: 'rows_kept', message };
}

/** Why a repair could not bring back the changes that a pipeline has missed. Auto drops a slot only if there is none. */
export function findObstacles(facts: RepairFacts): Obstacle[] {
  return [leftOutOfInitialSync, operationsOmitted, everyChangeWanted, rowsKept].flatMap((find) => find(facts) ?? []);
}
