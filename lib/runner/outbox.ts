import type { EngineEvent, Report, TableReport } from '@/lib/engine/contract/report';
import type { TableCount } from '@/lib/model/monitoring/workload';
import { foldKey, type FoldedEvent } from '@/lib/store/monitoring/logs';
import type { ProcessStatus, ReportBatch } from '@/lib/store/pipelines/reports';
import { WaitingVerdicts } from './waiting-verdicts';
import { WaitingWorkload } from './waiting-workload';

const HEARTBEAT_MS = 4000;
/** As many as the store would keep. */
export const MOST_WAITING_EVENTS = 20_000;
const COUNTS = ['inserts', 'updates', 'deletes'] as const;

/** Postgres refuses a zero byte and half a surrogate pair, and a batch that is refused would hold up all later ones. */
function storable(batch: ReportBatch): ReportBatch {
  const clean = (_key: string, value: unknown): unknown =>
    typeof value === 'string' ? value.replace(/[\0\p{Surrogate}]/gu, '\uFFFD') : value;
  return JSON.parse(JSON.stringify(batch, clean)) as ReportBatch;
}

function headline({ stream, history, ...rest }: ProcessStatus): string {
  return JSON.stringify([rest, stream === null]);
}

function overflowEvent(at: string): EngineEvent {
  const summary = 'Log entries were dropped, as too many were waiting for the state store.';
  return { at, level: 'warning', code: 'log_overflow', table: null, summary, message: summary, notable: false };
}

/** One process's reports on their way to the store. They merge while they wait, so an outage costs little memory. */
export class Outbox {
  readonly #epoch: number;
  readonly #write: (batch: ReportBatch) => Promise<void>;
  /** The engine counts from the start of its process, and the store from the creation of the pipeline. */
  readonly #lastSeen = new Map<number, TableReport>();
  #rowsSeen = 0;

  #status: ProcessStatus;
  #statusChanged = false;
  /** Whether the process has given a sign of life since the last batch. */
  #wasHeard = false;
  #rowsApplied = 0;
  #publishedOids: number[] | null = null;
  #schema: Report['schema'];
  readonly #tables = new Map<number, TableReport>();
  readonly #events = new Map<string, FoldedEvent>();
  readonly #verdicts = new WaitingVerdicts();
  readonly #workload = new WaitingWorkload();

  /** Sent again unchanged until it is acknowledged, as the store may have taken it without saying so. */
  #inFlight: ReportBatch | undefined;
  #sequence = 0;
  #sealedAtMs = performance.now();

  constructor(epoch: number, status: ProcessStatus, write: (batch: ReportBatch) => Promise<void>) {
    this.#epoch = epoch;
    this.#status = status;
    this.#write = write;
  }

  get status(): ProcessStatus {
    return this.#status;
  }

  setStatus(status: ProcessStatus): void {
    this.#statusChanged ||= headline(status) !== headline(this.#status);
    // The destination keeps what it was fed when a session or a process ends.
    this.#status = { ...status, history: status.history ?? this.#status.history };
    this.#wasHeard = true;
  }

  addProgress(report: Report): void {
    this.#rowsApplied += report.rowsApplied - this.#rowsSeen;
    this.#rowsSeen = report.rowsApplied;
    const counts = report.tables.map((table) => this.#addTable(table)).filter((count) => count.slice(1).some(Boolean));
    this.#workload.add(report.timeMs, counts, Date.now());
    for (const event of report.events) this.addEvent(event);
    if (report.verification) this.#verdicts.add(report.verification);
    this.#schema = report.schema ?? this.#schema;
    if (!report.publishedOids) return;
    this.#publishedOids = report.publishedOids;
    const published = new Set(report.publishedOids);
    for (const oid of this.#lastSeen.keys()) if (!published.has(oid)) this.#lastSeen.delete(oid);
  }

  addEvent(added: EngineEvent): void {
    const fits = this.#events.size < MOST_WAITING_EVENTS || this.#events.has(foldKey(added));
    const event = fits ? added : overflowEvent(added.at);
    const key = foldKey(event);
    const earlier = this.#events.get(key);
    this.#events.set(key, { ...event, count: (earlier?.count ?? 0) + 1, firstAt: earlier?.firstAt ?? event.at });
  }

  /** Writes what is waiting, or a heartbeat if one is due. If it throws, nothing is lost. One call at a time. */
  async flush(): Promise<void> {
    await this.#deliver();
    const hasNews =
      this.#statusChanged ||
      this.#verdicts.hasNews ||
      this.#publishedOids !== null ||
      this.#schema !== undefined ||
      this.#rowsApplied + this.#tables.size + this.#events.size > 0;
    // Every batch renews the pipeline's time of report. A heartbeat for a frozen process would keep it Running, so one
    // is sent only for a process that has spoken, or between processes, when the runner itself is the one to ask.
    const isAlive = this.#wasHeard || !this.#status.hasProcess;
    if (!hasNews && !(isAlive && performance.now() - this.#sealedAtMs >= HEARTBEAT_MS)) return;
    this.#inFlight = this.#seal();
    await this.#deliver();
  }

  /** Returns the changes that the report adds. */
  #addTable(table: TableReport): TableCount {
    const [seen, waiting, merged] = [this.#lastSeen.get(table.oid), this.#tables.get(table.oid), { ...table }];
    const added = (count: (typeof COUNTS)[number]): number => Math.max(0, table[count] - (seen?.[count] ?? 0));
    for (const count of COUNTS) merged[count] = (waiting?.[count] ?? 0) + added(count);
    this.#lastSeen.set(table.oid, table);
    this.#tables.set(table.oid, merged);
    return [table.oid, added('inserts'), added('updates'), added('deletes'), 0];
  }

  #seal(): ReportBatch {
    const batch = storable({
      epoch: this.#epoch,
      sequence: ++this.#sequence,
      status: this.#status,
      rowsApplied: this.#rowsApplied,
      tables: [...this.#tables.values()],
      publishedOids: this.#publishedOids,
      events: [...this.#events.values()],
      verification: this.#verdicts.take(),
      schema: this.#schema,
      workload: this.#workload.take(this.#status.hasProcess ? Date.now() : Infinity),
    });
    this.#statusChanged = this.#wasHeard = false;
    this.#rowsApplied = 0;
    this.#publishedOids = null;
    this.#schema = undefined;
    this.#tables.clear();
    this.#events.clear();
    this.#sealedAtMs = performance.now();
    return batch;
  }

  async #deliver(): Promise<void> {
    if (!this.#inFlight) return;
    await this.#write(this.#inFlight);
    this.#inFlight = undefined;
  }
}
