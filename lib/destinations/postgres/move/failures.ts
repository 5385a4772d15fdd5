import pg from 'pg';
import { truncateMessage } from '@/lib/model/failure';
import {
  MOST_DIFFERENCES_LISTED,
  DIFFERENCE_STATES,
  type SchemaDifference,
  type SchemaStatus,
} from '@/lib/model/moves/schema-status';
import { errorCode } from '@/lib/postgres/connection/diagnose';
import type { Task } from './plan-tasks';

const LEAST_WAIT_MS = 5000;
/** A build that keeps failing takes no more than a twentieth of the destination's time. */
const WAIT_PER_ATTEMPT_MS = 20;
const LONGEST_SQL = 20_000;

/** A lock, a deadlock, or no connection to spare. */
const PASSING = /^(55P03|40P01|53300)$/;
/** What it needs is not there, or what needs it still is. */
const TOO_EARLY = /^(42P01|42703|42704|42883|42830|42803|3F000|55000|2BP01|42P16|42P17|42809)$/;

interface Failure {
  sql: string | undefined;
  error: unknown;
  notBeforeMs: number;
  /** Trying it again costs next to nothing. */
  isCheap: boolean;
}

/** The tasks that have failed, for as long as they are the same. */
export class Failures {
  private readonly byName = new Map<string, Failure>();

  of({ item, scripts }: Task): Failure | undefined {
    const failure = this.byName.get(item.name);
    return failure?.sql === scripts[0]?.sql ? failure : undefined;
  }

  errorOf(name: string): unknown {
    return this.byName.get(name)?.error;
  }

  isDue(task: Task): boolean {
    return (this.of(task)?.notBeforeMs ?? 0) <= Date.now();
  }

  add({ item, scripts, when }: Task, error: unknown, tookMs = 0): void {
    const code = errorCode(error) ?? '';
    const waitMs = PASSING.test(code) ? LEAST_WAIT_MS / 10 : Math.max(LEAST_WAIT_MS, tookMs * WAIT_PER_ATTEMPT_MS);
    const isCheap = TOO_EARLY.test(code) || (when === 'now' && !PASSING.test(code));
    this.byName.set(item.name, { sql: scripts[0]?.sql, error, notBeforeMs: Date.now() + waitMs, isCheap });
  }

  isPassing(task: Task): boolean {
    return PASSING.test(errorCode(this.of(task)?.error) ?? '');
  }

  remove({ item }: Task): void {
    this.byName.delete(item.name);
  }

  /** Something has been made, which others may have been waiting for. */
  noteProgress(): void {
    for (const failure of this.byName.values()) if (failure.isCheap) failure.notBeforeMs = 0;
  }

  keepOnly(tasks: Task[]): void {
    const names = new Set(tasks.map(({ item }) => item.name));
    for (const name of this.byName.keys()) if (!names.has(name)) this.byName.delete(name);
  }

  clear(): void {
    this.byName.clear();
  }
}

export function errorText(error: unknown): string {
  const detail = error instanceof pg.DatabaseError && error.detail ? ` ${error.detail}` : '';
  return truncateMessage(`${(error as Error).message}.${detail}`);
}

/** `isBusy` says whether more is going to happen by itself, which a task that came too early may be waiting for. */
export function describeTasks(
  tasks: Task[],
  failures: Failures,
  building: Set<string>,
  isBusy: boolean,
): Pick<SchemaStatus, 'counts' | 'differences'> {
  const all = tasks.map((task): SchemaDifference => {
    const { item, when, summary, cure } = task;
    const [object, sql] = [item.name, cure && cure.length <= LONGEST_SQL ? cure.trim() : undefined];
    if (building.has(item.name)) return { object, summary, state: 'building' };
    if (when === 'waiting' || when === 'at_cutover') return { object, summary, state: when };
    if (when === 'blocked' || when === 'extra') return { object, summary, state: when, sql };
    const error = failures.of(task)?.error;
    const code = errorCode(error) ?? '';
    if (!error || PASSING.test(code) || (isBusy && TOO_EARLY.test(code))) return { object, summary, state: 'waiting' };
    return {
      object,
      state: 'blocked',
      summary: `${summary} Carrying that over failed.`,
      detail: errorText(error),
      sql,
    };
  });
  const byState = DIFFERENCE_STATES.map((state) => [state, all.filter((one) => one.state === state)] as const);
  return {
    counts: Object.fromEntries(byState.map(([state, { length }]) => [state, length])) as SchemaStatus['counts'],
    differences: byState.flatMap(([, some]) => some).slice(0, MOST_DIFFERENCES_LISTED),
  };
}
