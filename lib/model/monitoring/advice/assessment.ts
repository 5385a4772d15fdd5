import { isDangerToSource } from '@/lib/model/alerts/codes';
import type { Thresholds } from '@/lib/model/alerts/thresholds';
import type { Finding } from '@/lib/model/pipelines/api';
import type { Severity } from '@/lib/model/states';

/** A finding before it is known whose it is. */
export type Verdict = Omit<Finding, 'pipelineId' | 'sourceId'>;

export interface Assessment {
  /** One for each cause, worst first. */
  verdicts: Verdict[];
  /** The codes that are not known to be over: those shown, hidden by a worse one, near a threshold, or past judging. */
  openCodes: string[];
}

const SEVERITY_RANK: Record<Severity, number> = { critical: 0, warning: 1, info: 2 };

/** Equals keep their order. */
export function worstFirst<One extends { severity: Severity }>(findings: (One | undefined)[]): One[] {
  return findings
    .filter((one) => one !== undefined)
    .sort((a, b) => SEVERITY_RANK[a.severity] - SEVERITY_RANK[b.severity]);
}

/**
 * Of findings with one cause, the worst speaks for the rest. But it may be silenced, so it cannot speak for a warning
 * of another harm to the source. Those harms are two: what a slot does to the WAL, and what it does to vacuum.
 */
export function worstAndDangers(verdicts: (Verdict | undefined)[]): Verdict[] {
  const sorted = worstFirst(verdicts);
  const dangers = sorted.filter(({ code, severity }) => isDangerToSource(code) && severity !== 'info');
  const isOfVacuum = ({ code }: Verdict): boolean => code === 'vacuum_held_back';
  const told = [sorted[0], dangers.find(isOfVacuum), dangers.find((one) => !isOfVacuum(one))];
  return sorted.filter((one) => told.includes(one));
}

export function combine(...assessments: Assessment[]): Assessment {
  return {
    verdicts: worstFirst(assessments.flatMap(({ verdicts }) => verdicts)),
    openCodes: assessments.flatMap(({ openCodes }) => openCodes),
  };
}

/** For a list of one server's slots, all of which one open transaction holds. */
export function eachCauseOnce(findings: Finding[]): Finding[] {
  const firstHeld = findings.find(({ code }) => code === 'held_by_transaction');
  return worstFirst(findings.filter((finding) => finding.code !== firstHeld?.code || finding === firstHeld));
}

/** A finding is over only once it is clear of these too, so that a figure at a threshold does not alert again and again. */
export function stricter(thresholds: Thresholds): Thresholds {
  return {
    ...thresholds,
    retentionWarningPercent: thresholds.retentionWarningPercent * 0.9,
    lossWarningMinutes: thresholds.lossWarningMinutes * 2,
    walPileMb: thresholds.walPileMb * 0.8,
    vacuumAgeTransactions: thresholds.vacuumAgeTransactions * 0.8,
    replicaLagSeconds: thresholds.replicaLagSeconds / 2,
  };
}
