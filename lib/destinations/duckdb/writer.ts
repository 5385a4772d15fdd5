import { isDeepStrictEqual } from 'node:util';
import type { NetChanges } from '@/lib/engine/contract/changes';
import type { Progress, Writer } from '@/lib/engine/contract/destination';
import { CopyNeeded, SchemaChanged } from '@/lib/engine/contract/errors';
import type { CopyText } from '@/lib/engine/contract/loading';
import { DiagnosedError } from '@/lib/model/failure';
import { formatLsn } from '@/lib/model/lsn';
import { isKeyPerPartition, type TableShape } from '@/lib/model/tables/table-shape';
import { hasUnchanged, type Tuple } from '@/lib/postgres/protocol/tuple';
import { widensExactly } from './column-types';
import { layoutOf, validateLayout, type Layout } from './layout';
import { LOAD_PREFIX } from './merge/catalog';
import { translateBounds } from './partition-bounds';
import { BatchFile } from './staging/batch-file';
import { newId } from './staging/folder';
import type { Intake } from './staging/intake';
import { copyLines, DELETED, encodeLines, encodeNewRows } from './staging/lines';
import type { Step } from './staging/state';

/** A load is staged in batches of its own, which are merged out of sight while it goes on. */
const LOAD_BATCH_BYTES = 16 * 1024 * 1024;

function assertRepresentable(layout: Layout): void {
  const objection = validateLayout(layout);
  if (objection) throw new DiagnosedError({ code: objection.code, summary: objection.message, hint: objection.fix });
}

/** Stages changes, and never opens the database. */
export class StagingWriter implements Writer {
  private readonly closing = new AbortController();
  private readonly signal: AbortSignal;
  private file: BatchFile;
  /** These four belong to the open transaction. */
  private readonly loadFiles = new Set<BatchFile>();
  private steps: Step[] = [];
  private readonly altered = new Map<number, Layout>();
  private loadingId: string | undefined;

  constructor(
    private readonly intake: Intake,
    signal: AbortSignal,
  ) {
    this.signal = AbortSignal.any([signal, this.closing.signal]);
    this.file = new BatchFile(intake.journal.folder);
  }

  async apply(shape: TableShape, changes: NetChanges): Promise<Tuple[]> {
    const copyId = await this.begin(shape);
    let { deletes, moves, updates } = changes;
    let incomplete: Tuple[] = [];
    // The database cannot be asked whether it has these rows, so the source has to complete them.
    if (changes.mayLackRows) {
      incomplete = moves.map(({ row }) => row).concat(updates.filter(hasUnchanged));
      deletes = deletes.concat(moves.map(({ old }) => old));
      updates = updates.filter((row) => !hasUnchanged(row));
      moves = [];
    }
    if (changes.rowsWithNewKeys.length > 0) {
      const segment = await this.file.append(encodeNewRows(changes.rowsWithNewKeys).chunks);
      this.steps.push({ copyId, kind: 'keys_are_free', segment });
    }
    if (changes.truncated) this.steps.push({ copyId, kind: 'delete', condition: 'true' });
    await this.stageRows(copyId, encodeLines(DELETED, deletes), [], false);
    if (moves.length > 0) {
      const { chunks } = encodeNewRows(moves.map(({ old, row }) => Buffer.concat([row, old])));
      this.steps.push({ copyId, kind: 'moves', segment: await this.file.append(chunks) });
    }
    const { chunks, unchanged } = encodeNewRows(updates.concat(changes.inserts));
    await this.stageRows(copyId, chunks, unchanged, updates.length === 0 && !shape.insertsMayCollide);
    return incomplete;
  }

  async alter(from: TableShape, to: TableShape): Promise<void> {
    const copyId = await this.begin(from);
    const layout = layoutOf(to);
    assertRepresentable(layout);
    for (const { attnum, name, type } of layout.columns) {
      const was = layoutOf(from).columns.find((column) => column.attnum === attnum);
      if (was && !widensExactly(was.type, type))
        throw new SchemaChanged(`Its column "${name}" needs another type in DuckDB.`);
    }
    if (isDeepStrictEqual(layout, layoutOf(from))) return;
    this.altered.set(to.oid, layout);
    this.steps.push({ copyId, kind: 'alter', to: layout, missingValues: to.columns.map((one) => one.missingValue) });
  }

  async load(shape: TableShape, parts: CopyText[], previous?: TableShape): Promise<void> {
    const layout = layoutOf(shape);
    assertRepresentable(layout);
    const copyId = (this.loadingId = newId());
    await this.intake.journal.append({
      begun: { id: copyId, oid: shape.oid, layout: { ...layout, name: LOAD_PREFIX + copyId }, stagedLayout: layout },
      steps: [{ copyId, kind: 'create' }],
    });
    await Promise.all(parts.map((rows) => this.loadPart(copyId, rows)));
    if (isKeyPerPartition(shape)) this.steps.push({ copyId, kind: 'keys_are_distinct' });
    this.steps.push({ copyId, kind: 'publish', to: layout, previous: previous && layoutOf(previous) });
  }

  async replaceWhere(shape: TableShape, bounds: string, rows: CopyText): Promise<void> {
    const condition = translateBounds(layoutOf(shape), bounds);
    if (condition === undefined)
      throw new SchemaChanged('A partition changed whose rows cannot be picked out in DuckDB.');
    const copyId = await this.begin(shape);
    this.steps.push({ copyId, kind: 'delete', condition });
    for await (const lines of copyLines(rows)) await this.stageRows(copyId, [lines], [], true);
    if (isKeyPerPartition(shape) && this.steps.at(-1)?.kind === 'rows')
      this.steps.push({ copyId, kind: 'keys_are_distinct' });
  }

  async commit({ checkpoint, records }: Progress): Promise<void> {
    const { journal } = this.intake;
    const { loadingId, steps } = this;
    for (const file of [this.file, ...this.loadFiles]) await file.seal();
    const entry = { checkpoint: checkpoint === undefined ? undefined : formatLsn(checkpoint), records, steps };
    await journal.append(entry, () => {
      // Were the load dropped a moment ago, its position would be stored for the rows of the copy before it.
      if (loadingId !== undefined) this.assertStillLoading(loadingId);
    });
    this.file = new BatchFile(journal.folder);
    this.steps = [];
    this.loadingId = undefined;
    this.loadFiles.clear();
    this.altered.clear();
  }

  close(): void {
    this.closing.abort();
    for (const file of [this.file, ...this.loadFiles]) file.discard();
    // A journal that cannot be written drops the load when it is next opened.
    if (this.loadingId !== undefined) this.intake.journal.append({ dropped: [this.loadingId] }).catch(() => undefined);
    this.loadingId = undefined;
  }

  /** Returns the copy that the table's changes belong to. */
  private async begin(shape: TableShape): Promise<string> {
    if (this.steps.length === 0) await this.intake.waitForRoom(this.signal);
    const copy = this.intake.journal.state.currentByOid.get(shape.oid);
    if (!copy) throw new CopyNeeded('It is gone from the destination.');
    if (!isDeepStrictEqual(layoutOf(shape), this.altered.get(shape.oid) ?? copy.stagedLayout)) {
      throw new CopyNeeded('Its columns are not those that DuckDB has.');
    }
    return copy.id;
  }

  private async stageRows(copyId: string, chunks: Buffer[], unchanged: number[], onlyAdds: boolean): Promise<void> {
    if (chunks.length === 0) return;
    this.steps.push({ copyId, kind: 'rows', segment: await this.file.append(chunks), unchanged, onlyAdds });
  }

  private async loadPart(copyId: string, rows: CopyText): Promise<void> {
    const { journal, limitBytes } = this.intake;
    let file: BatchFile | undefined;
    let steps: Step[] = [];
    await this.intake.waitForRoom(this.signal);
    for await (const lines of copyLines(rows)) {
      this.signal.throwIfAborted();
      this.loadFiles.add((file ??= new BatchFile(journal.folder)));
      steps.push({ copyId, kind: 'rows', segment: await file.append([lines]), unchanged: [], onlyAdds: true });
      if (file.bytes < Math.min(LOAD_BATCH_BYTES, limitBytes / 8)) continue;
      this.assertStillLoading(copyId);
      await file.seal();
      await journal.append({ steps });
      this.loadFiles.delete(file);
      [file, steps] = [undefined, []];
      await this.intake.waitForRoom(this.signal);
    }
    this.steps.push(...steps);
  }

  private assertStillLoading(copyId: string): void {
    const { journal, loadFailures } = this.intake;
    const failure = loadFailures.get(copyId);
    if (!failure && journal.state.copies.has(copyId)) return;
    loadFailures.delete(copyId);
    const summary = 'The DuckDB file was removed or changed while the table was being copied into it.';
    throw failure ?? new DiagnosedError({ code: 'destination_changed', summary });
  }
}
