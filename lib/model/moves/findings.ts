import type { Verdict } from '../monitoring/advice/assessment';
import { listNames } from '../tables/table-list';
import type { Cutover } from './api';
import { CUTOVER_STEP_LABELS, laterStepDue } from './cutover';

function sourceFrozen({ stillFrozen }: Cutover): Verdict | undefined {
  if (!stillFrozen) return undefined;
  return {
    code: 'source_frozen',
    severity: 'critical',
    title: 'The source is still read-only',
    message: `The cutover failed, and Tailrace has not been able to give the source its writes back. ${stillFrozen.error.summary}`,
    nextStep: `Tailrace goes on trying. To do it yourself, run this on the source, and have the application reconnect.\n\n${stillFrozen.sql}`,
    slot: null,
  };
}

function oldDatabaseWritten({ lateWrites }: Cutover): Verdict | undefined {
  if (!lateWrites) return undefined;
  return {
    code: 'old_database_written',
    severity: 'critical',
    title: 'The old database was written to',
    message: `There have been writes to ${listNames(lateWrites.firstTables, lateWrites.tableCount)} since the cutover. The new database does not have them.`,
    nextStep:
      'Find what still connects to the old database, and point it at the new one. Carry over the rows that it wrote, then acknowledge this on the Cutover tab.',
    slot: null,
  };
}

function stepFailing({ state, steps, error }: Cutover): Verdict | undefined {
  const step = laterStepDue(steps);
  if (state !== 'done' || !error || !step) return undefined;
  return {
    code: 'cutover_step_failing',
    severity: 'warning',
    title: 'A step after the cutover is failing',
    message: `The application may use the new database, but the step "${CUTOVER_STEP_LABELS[step]}" is not complete. ${error.summary}`,
    nextStep: `${error.hint ?? 'Fix the cause at the new database.'} The step is tried again by itself.`,
    slot: null,
  };
}

export function assessCutover(cutover: Cutover | null): Verdict[] {
  return cutover ? [sourceFrozen, oldDatabaseWritten, stepFailing].flatMap((find) => find(cutover) ?? []) : [];
}

export const OLD_DATABASE_OFF: Verdict = {
  code: 'source_unreachable',
  severity: 'info',
  title: 'The old database does not answer',
  message: 'It has been moved, so it may well have been switched off.',
  nextStep: 'Once it is gone for good, delete its finished pipeline and the source.',
  slot: null,
};
