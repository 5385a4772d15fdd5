import { formatLsn } from '@/lib/model/lsn';
import { diagnose } from '@/lib/postgres/connection/diagnose';
import type { VerificationReport } from '../contract/report';
import type { Session } from '../session-context';
import type { MainStream } from '../sync/main-stream';
import { WakeUp } from '../wake-up';
import { reachMeetingPoint } from './meeting-point';
import { TableVerifier } from './verify-table';

/** So that progress moves over empty tables too. */
const LEAST_WEIGHT_BYTES = 64 * 1024;

async function verifyAll(
  session: Session,
  main: MainStream,
  report: VerificationReport,
  signal: AbortSignal,
): Promise<void> {
  const point = await reachMeetingPoint(session, main, signal);
  const verifier = new TableVerifier(session, point, signal);
  try {
    report.lsn = formatLsn(point.lsn);
    const tables = session.tables.all
      .filter(({ isPublished }) => isPublished)
      .map((table) => ({ table, weight: (table.figures.size?.bytes ?? 0) + LEAST_WEIGHT_BYTES }))
      .sort((a, b) => a.weight - b.weight);
    const total = tables.reduce((sum, { weight }) => sum + weight, 0);
    let done = 0;
    for (const { table, weight } of tables) {
      const { schema, name } = table.shape;
      const result = await verifier.verify(table, (fraction) => (report.progress = (done + weight * fraction) / total));
      report.tables.push({ oid: table.oid, schema, name, ...result });
      done += weight;
      report.progress = done / total;
    }
  } finally {
    verifier.close();
    point.close();
  }
}

/** Runs the verification that is asked for. One that its session's end interrupts starts over in the next. */
export class Verifier {
  private report: VerificationReport | undefined;
  private cancel = new AbortController();
  private readonly wakeUp = new WakeUp();

  setDesired(id: string | undefined): void {
    if (id === this.report?.id) return;
    this.cancel.abort();
    this.cancel = new AbortController();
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
        await verifyAll(session, main, report, signal);
        Object.assign(report, { state: 'done', progress: 1 });
      } catch (error) {
        if (!signal.aborted) Object.assign(report, { state: 'failed', error: diagnose(error, 'source').diagnosis });
      }
    }
  }
}
