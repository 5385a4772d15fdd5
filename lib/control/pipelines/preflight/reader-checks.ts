import { causeAsCheck } from '@/lib/control/control-error';
import { destinationAdmin } from '@/lib/destinations/registry';
import type { Check } from '@/lib/model/sources/api';
import type { TableName } from '@/lib/model/tables/table-name';
import { diagnose } from '@/lib/postgres/connection/diagnose';
import type { Candidate } from './examine';

/** Whether the setting Reader role can be carried out for these tables, which have their delivered names. */
export async function checkReaderRole(
  { destination, purpose, settings: { readerRole } }: Pick<Candidate, 'destination' | 'purpose' | 'settings'>,
  tables: TableName[],
): Promise<Check[]> {
  if (readerRole === null || purpose === 'move') return [];
  try {
    const { problems = [], warnings = [] } =
      (await destinationAdmin(destination).inspectReader?.(readerRole, tables)) ?? {};
    return [
      ...problems.map((problem): Check => ({ ...problem, severity: 'blocking' })),
      ...warnings.map((warning): Check => ({ ...warning, severity: 'warning' })),
    ];
  } catch (error) {
    return [causeAsCheck(diagnose(error, 'destination'))];
  }
}
