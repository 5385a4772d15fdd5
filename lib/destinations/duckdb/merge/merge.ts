import { appendFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Assignment } from '@/lib/engine/contract/assignment';
import { CopyNeeded } from '@/lib/engine/contract/destination';
import { isSameTable, tableKey, tableLabel, type TableName } from '@/lib/model/table-name';
import { keysAreShared } from '../../shared-keys';
import type { Database } from '../database';
import type { Layout } from '../layout';
import { foldedKey, quoteTable } from '../sql';
import { readSegment } from '../staging/batch-file';
import { onDisk } from '../staging/folder';
import type { Journal } from '../staging/journal';
import type { Copy, Segment, Step } from '../staging/state';
import { claimSql, LOAD_PREFIX, type Occupant, type Occupants } from './catalog';
import { appendRows, areKeysDistinct, assertKeysFree, mergeKeyed, mergeKeyless, moveRows } from './merge-rows';
import type { LinesFile } from './read-lines';
import { createTable, rebuild, refill, takePlace } from './replace-table';
import { blameCopy, collides, CopyFailure, fedByAnother, notOurs } from './table-errors';

/** The most that one statement reads, which bounds its memory. */
const GROUP_BYTES = 32 * 1024 * 1024;

type RowsStep = Extract<Step, { kind: 'rows' }>;

interface Target {
  copy: Copy;
  layout: Layout;
  /** Rows wait here, so that those of many batches are merged by one set of statements. */
  group: RowsStep[];
  groupBytes: number;
}

export interface MergeContext {
  database: Database;
  journal: Journal;
  assignment: Assignment;
  scratch: string;
}

/** One attempt, within one transaction. Throws a CopyFailure where one table is to blame. */
export class Merge {
  /** Tables of others that it replaced by consent. */
  readonly replaced: string[] = [];
  private readonly targets = new Map<string, Target>();

  constructor(
    private readonly context: MergeContext,
    private readonly occupants: Occupants,
  ) {}

  /** Rows are put off, but what makes or renames a table stays in order, as one table may take a name from another. */
  async run(steps: Step[], copies: Map<string, Copy>): Promise<void> {
    for (const step of steps) {
      const copy = copies.get(step.copyId) as Copy;
      const target = this.targets.get(copy.id) ?? { copy, layout: copy.layout, group: [], groupBytes: 0 };
      this.targets.set(copy.id, target);
      if (step.kind === 'rows') {
        target.group.push(step);
        target.groupBytes += step.segment.bytes;
        if (target.groupBytes >= GROUP_BYTES) await this.flush(target);
      } else {
        await this.flush(target);
        await this.blaming(target, 'to' in step ? step.to : target.layout, () => this.perform(target, step));
      }
    }
    for (const target of this.targets.values()) await this.flush(target);
  }

  private async blaming({ copy, layout: current }: Target, layout: Layout, work: () => Promise<void>): Promise<void> {
    const occupant = this.occupants.get(foldedKey(current));
    if (occupant && occupant.claim?.copyId !== copy.id) {
      throw new CopyFailure(copy.id, new CopyNeeded('Another copy has taken its place.'));
    }
    await work().catch((error: unknown) => {
      throw blameCopy(error, copy.id, layout, copy.stagedLayout);
    });
  }

  private async flush(target: Target): Promise<void> {
    const { database } = this.context;
    const { layout } = target;
    const group = target.group.splice(0);
    target.groupBytes = 0;
    if (group.length === 0) return;
    await this.blaming(target, layout, async () => {
      const file = await this.gather(group.map(({ segment }) => segment));
      if (group.every(({ onlyAdds }) => onlyAdds)) await appendRows(database, layout, file);
      else if (layout.key.length === 0) await mergeKeyless(database, layout, file);
      else await mergeKeyed(database, layout, file, [...new Set(group.flatMap(({ unchanged }) => unchanged))]);
    });
  }

  private async perform(target: Target, step: Exclude<Step, RowsStep>): Promise<void> {
    const { database } = this.context;
    const { copy, layout } = target;
    switch (step.kind) {
      case 'moves':
        return moveRows(database, layout, await this.gather([step.segment]));
      case 'delete':
        return database.run(`delete from ${quoteTable(layout)} where ${step.condition}`);
      case 'keys_are_free':
        return assertKeysFree(database, layout, await this.gather([step.segment]));
      case 'keys_are_distinct':
        if (await areKeysDistinct(database, layout)) return;
        // The rows are staged, so no cure on the source would change them.
        throw keysAreShared(copy.stagedLayout, { furtherHint: 'Then restart it.', permanent: true });
      case 'create':
        await createTable(database, layout);
        return this.claim(target, layout);
      case 'alter':
        if (foldedKey(step.to) !== foldedKey(layout) && this.occupants.has(foldedKey(step.to))) {
          throw new CopyNeeded(`It was renamed to ${tableLabel(step.to)}, a name that is in use in DuckDB.`);
        }
        await rebuild(database, layout, step.to, step.missingValues, LOAD_PREFIX + copy.id);
        return this.claim(target, step.to);
      case 'publish': {
        const old = this.replaceable(step.to);
        // Rows that an earlier copy has put off would otherwise land on top of this one's.
        this.targets.get(old?.claim?.copyId ?? '')?.group.splice(0);
        const isRefilled = old && isSameTable(old, step.to) && (await refill(database, layout, old));
        if (!isRefilled) await takePlace(database, layout, old, step.to.name);
        return this.claim(target, step.to);
      }
    }
  }

  /** What has the name now. Throws unless it may be written over. */
  private replaceable(table: TableName): Occupant | undefined {
    const { assignment, journal } = this.context;
    const occupant = this.occupants.get(foldedKey(table));
    if (!occupant) return undefined;
    const { claim } = occupant;
    if (claim && claim.pipelineId !== assignment.pipelineId) throw fedByAnother(table);
    if (claim && journal.state.copies.get(claim.copyId)?.phase === 'current') throw collides(table, occupant);
    if (claim) return occupant;
    const isAgreed = assignment.replaceableTables.some((one) => isSameTable(one, table));
    if (occupant.isView || !isAgreed || journal.state.replaced.has(tableKey(table))) throw notOurs(occupant);
    this.replaced.push(tableKey(table));
    return occupant;
  }

  private async claim(target: Target, layout: Layout): Promise<void> {
    const claim = { pipelineId: this.context.assignment.pipelineId, copyId: target.copy.id };
    const { ownComment } = this.occupants.get(foldedKey(layout)) ?? this.occupants.get(foldedKey(target.layout)) ?? {};
    await this.context.database.run(claimSql(layout, claim, ownComment));
    this.occupants.delete(foldedKey(target.layout));
    this.occupants.set(foldedKey(layout), {
      schema: layout.schema,
      name: layout.name,
      isView: false,
      claim,
      ownComment,
    });
    target.layout = layout;
  }

  private async gather(segments: Segment[]): Promise<LinesFile> {
    const { journal, scratch } = this.context;
    const file = { path: join(scratch, 'lines'), rows: 0, longestBytes: 0 };
    const isWhole = await onDisk(async () => {
      await writeFile(file.path, '');
      for (const segment of segments) {
        const lines = await readSegment(journal.folder, segment);
        if (!lines) return false;
        await appendFile(file.path, lines);
        file.rows += segment.rows;
        file.longestBytes = Math.max(file.longestBytes, segment.longestBytes);
      }
      return true;
    });
    if (!isWhole) throw new CopyNeeded('Its staged changes are damaged.');
    return file;
  }
}
