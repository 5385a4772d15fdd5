import { formatLsn } from '@/lib/model/lsn';
import { diagnose } from '@/lib/postgres/connection/diagnose';
import type { VerificationReport } from '../contract/report';
import type { Session } from '../session-context';
import type { MainStream } from '../sync/main-stream';
import type { SyncedTable } from '../tables/synced-table';
import { WakeUp } from '../wake-up';
import { MeetingPoints } from './meeting-point';
import { TableVerification } from './verify-table';

/** So that progress moves over empty tables too. */
const LEAST_WEIGHT_BYTES = 64 * 1024;

const weightOf = ({ figures }: SyncedTable): number => (figures.size?.bytes ?? 0) + LEAST_WEIGHT_BYTES;

/** How far a verification has got. */
interface Work {
  /** The smallest first. */
  left: TableVerification[];
  totalWeight: number;
  doneWeight: number;
}

function planWork(session: Session): Work {
  const published = session.tables.all
    .filter(({ isPublished }) => isPublished)
    .sort((a, b) => weightOf(a) - weightOf(b));
  const left = published.map((table) => new TableVerification(session, table));
  return { left, totalWeight: published.reduce((sum, table) => sum + weightOf(table), 0), doneWeight: 0 };
}

async function verifyAll(
  session: Session,
  main: MainStream,
  report: VerificationReport,
  work: Work,
  signal: AbortSignal,
): Promise<void> {
  const wantedOids = (): number[] => work.left.map(({ table }) => table.oid);
  const points = new MeetingPoints(
    session,
    main,
    signal,
    wantedOids,
    ({ source }) => (report.lsn = formatLsn(source.lsn)),
  );
  try {
    for (const verification of [...work.left]) {
      const { table } = verification;
      const showProgress = (fraction: number): void => {
        report.progress = Math.min((work.doneWeight + weightOf(table) * fraction) / work.totalWeight, 1);
      };
      const result = await verification.run(session, points, showProgress);
      report.tables.push({ oid: table.oid, schema: table.shape.schema, name: table.shape.name, ...result });
      showProgress(1);
      work.doneWeight += weightOf(table);
      work.left.shift();
    }
  } finally {
    points.close();
  }
}

/** Runs the verification that is asked for. One that its session's end interrupts goes on in the next. */
export class Verifier {
  private report: VerificationReport | undefined;
  private work: Work | undefined;
  private cancel = new AbortController();
  private readonly wakeUp = new WakeUp();

  setDesired(id: string | undefined): void {
    if (id === this.report?.id) return;
    this.cancel.abort();
    this.cancel = new AbortController();
    this.work = undefined;
    this.report =
      id === undefined ? undefined : { id, state: 'running', error: null, lsn: null, progress: 0, tables: [] };
    this.wakeUp.wake();
  }

  takeReport(): VerificationReport | undefined {
    return this.report && { ...this.report, tables: this.report.tables.splice(0) };
  }

  /** Ends with the session. */
  async serve(session: Session, main: MainStream): Promise<void> {
    session.signal.addEventListener('abort', this.wakeUp.wake);
    while (!session.signal.aborted) {
      const { report } = this;
      if (report?.state !== 'running') {
        await this.wakeUp.sleep();
        continue;
      }
      const signal = AbortSignal.any([session.signal, this.cancel.signal]);
      try {
        await verifyAll(session, main, report, (this.work ??= planWork(session)), signal);
        Object.assign(report, { state: 'done', progress: 1 });
      } catch (error) {
        if (!signal.aborted) Object.assign(report, { state: 'failed', error: diagnose(error, 'source').diagnosis });
      }
    }
  }
}
