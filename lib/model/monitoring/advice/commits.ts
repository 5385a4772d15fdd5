// While synchronous_standby_names asks for more standbys than are there, every commit on a primary waits, with no timeout.
import { formatCountOf, formatRoughDuration } from '@/lib/model/format';
import { measureLag, type MeasuredReplica } from '../replicas';
import type { SenderReading, SourceReading } from '../slot-metrics';
import type { WalTrail } from '../wal-trail';
import type { Assessment, Verdict } from './assessment';

/** Longer than a standby takes to restart. */
export const HANGING_AFTER_MS = 10_000;

function settingOf({ settings }: SourceReading, wanted: string): string {
  return settings.find(({ name }) => name === wanted)?.value.trim() ?? '';
}

/** The setting is `a, b`, `2 (a, b)`, `first 2 (a, b)` or `any 2 (a, b)`. Names match in any case, and `*` matches all. */
function readQuorum(reading: SourceReading): { needed: number; admits: (name: string) => boolean } {
  const setting = settingOf(reading, 'synchronous_standby_names');
  const [, count = '1', list = setting] = /^(?:first|any)?\s*(\d+)\s*\((.*)\)$/is.exec(setting) ?? [];
  const names = (list.match(/"(?:[^"]|"")*"|[^\s,]+/g) ?? []).map((name) =>
    name.replace(/^"|"$/g, '').replaceAll('""', '"').toLowerCase(),
  );
  return {
    needed: setting === '' || reading.recovery ? 0 : Number(count),
    admits: (name) => names.includes('*') || names.includes(name.toLowerCase()),
  };
}

/** Without pg_monitor only the names are known, so every sender with a listed name gets the benefit of the doubt. */
function synchronousSenders(reading: SourceReading): SenderReading[] {
  const { admits } = readQuorum(reading);
  return reading.senders.filter(({ syncState, applicationName }) =>
    syncState === null ? admits(applicationName) : syncState === 'sync' || syncState === 'quorum',
  );
}

function lacksStandbys(reading: SourceReading): boolean {
  // With these values commits do not wait, unless a session has its own, which shows only once it is waiting.
  const isWaived = ['off', 'local'].includes(settingOf(reading, 'synchronous_commit')) && reading.waitingCommits === 0;
  return !isWaived && synchronousSenders(reading).length < readQuorum(reading).needed;
}

/** Whether commits hang, and this standby's return would help. */
export function isWaitedFor({ name, connected }: MeasuredReplica, reading: SourceReading): boolean {
  return connected === false && lacksStandbys(reading) && readQuorum(reading).admits(name);
}

function describeShortage(reading: SourceReading, replicas: MeasuredReplica[]): string | undefined {
  // A standby that is listed has a finding of its own.
  if (!lacksStandbys(reading) || replicas.some((replica) => isWaitedFor(replica, reading))) return undefined;
  const needed = formatCountOf(readQuorum(reading).needed, 'synchronous standby');
  return `The source needs ${needed} and has ${synchronousSenders(reading).length || 'none'}, so its commits hang. Its synchronous_standby_names is ${settingOf(reading, 'synchronous_standby_names')}.`;
}

/** A logical consumer can be a synchronous standby too, and is not listed among the replicas. */
function describeSlowConsumer(reading: SourceReading, trail: WalTrail | null): string | undefined {
  const senders = synchronousSenders(reading);
  const slow = senders
    .filter(({ isLogical }) => isLogical)
    .map((sender) => ({ name: sender.applicationName, lagMs: measureLag(sender, reading, trail).flushLagMs ?? 0 }))
    .filter(({ lagMs }) => lagMs >= HANGING_AFTER_MS);
  const [first] = slow;
  if (!first || reading.waitingCommits === 0 || senders.length - slow.length >= readQuorum(reading).needed)
    return undefined;
  return `The logical consumer ${first.name} counts as a synchronous standby, and is ${formatRoughDuration(first.lagMs)} behind.`;
}

/** For commits that hang with no listed standby to blame: it was dismissed, was never seen, or is a logical consumer. */
function commitsWaiting(
  reading: SourceReading,
  replicas: MeasuredReplica[],
  trail: WalTrail | null,
): Verdict | undefined {
  const cause = describeShortage(reading, replicas) ?? describeSlowConsumer(reading, trail);
  if (!cause) return undefined;
  const { waitingCommits } = reading;
  return {
    code: 'commits_waiting',
    severity: 'critical',
    title: 'Commits are waiting for a standby',
    message:
      waitingCommits > 0 ? `${cause} ${formatCountOf(waitingCommits, 'commit is', 'commits are')} waiting now.` : cause,
    nextStep:
      "Get a standby with a listed name connected and caught up. Or let commits go on with no standby, at the risk of losing them in a failover, by running these one at a time on the source.\n\nalter system set synchronous_standby_names = '';\nselect pg_reload_conf();",
    slot: null,
  };
}

export function assessCommits(reading: SourceReading, replicas: MeasuredReplica[], trail: WalTrail | null): Assessment {
  const verdict = commitsWaiting(reading, replicas, trail);
  // When a listed standby goes too and takes the blame, the commits hang as before.
  const isOpen = verdict !== undefined || lacksStandbys(reading);
  return { verdicts: verdict ? [verdict] : [], openCodes: isOpen ? ['commits_waiting'] : [] };
}
