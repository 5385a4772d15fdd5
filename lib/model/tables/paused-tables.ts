import { formatCountOf } from '../format';
import type { Verdict } from '../monitoring/advice/assessment';

export interface PausedTables {
  count: number;
  /** Those of them for which no WAL is kept. */
  needingCopy: number;
}

/** Someone chose the pause, so it alerts nobody. But the pipeline is not all clear while tables fall behind. */
export function tablesPaused({ count, needingCopy }: PausedTables): Verdict | undefined {
  if (count === 0) return undefined;
  const [their, them] = count === 1 ? ['Its', 'it'] : ['Their', 'them'];
  const copies = ` No WAL is kept for ${needingCopy === count ? them : `${needingCopy} of them`}, so resuming takes a repair or a new copy.`;
  return {
    code: 'tables_paused',
    severity: 'info',
    title: `${formatCountOf(count, 'table is', 'tables are')} paused`,
    message: `${their} rows at the destination are not being updated.${needingCopy > 0 ? copies : ''}`,
    nextStep: `Resume ${them} in the pipeline's list of tables when you are ready.`,
    slot: null,
  };
}
