import type pg from 'pg';
import type { CopyText } from '@/lib/engine/contract/loading';
import type { TableName } from '@/lib/model/tables/table-name';
import type { TableShape } from '@/lib/model/tables/table-shape';
import type { CopyFormat } from '@/lib/postgres/replication/copy-out';
import { ensureSchema } from './bookkeeping-schema';
import { declareColumns } from './column-types';
import { copyFormatOf } from './copy-format';
import { copyIn } from './copy-in';
import { destinationName } from './definition';
import { allInTransaction } from './errors';
import { followEnums } from './follow-enums';
import { assertNamesFit, scratchName, stagingName } from './names';
import { PartCopier } from './part-copier';
import { findExisting, publishTable, rehearsePublishing, type Load } from './publish-table';
import { copyInto } from './row-statements';
import {
  createStagingSql,
  describeStaging,
  dropStaging,
  findStaging,
  sealStaging,
  type Staging,
} from './staging-table';
import type { Transaction } from './transaction';
import type { WriterContext } from './writer-context';

/**
 * Copies a table in one step or in many. Rows are staged in the target's schema, so that a new table gets that schema's
 * default grants. Each method leaves the transaction open.
 */
export class TableLoader {
  protected readonly client: pg.Client;
  protected readonly pipelineId: string;
  protected readonly copier: PartCopier;

  constructor(
    protected readonly transaction: Transaction,
    protected readonly context: WriterContext,
  ) {
    this.client = transaction.client;
    this.pipelineId = context.assignment.pipelineId;
    this.copier = new PartCopier(transaction, context);
  }

  /** With several parts the transaction must not have begun, as other connections have to see the scratch table. */
  async load(shape: TableShape, parts: CopyText[], previous: TableShape | undefined, isRestart = false): Promise<void> {
    const load = await this.describe(shape, previous, isRestart);
    const staging = describeStaging({ ...load.target, name: scratchName(this.pipelineId, shape.oid) }, load.columns);
    await this.transaction.define(async () => {
      // Rows that are only compared with a table need not go into the destination's WAL.
      const create = createStagingSql(staging, (await this.rehearse(load)) ? 'unlogged' : '');
      if (parts.length <= 1)
        return this.createAndCopy(create, copySql(staging, shape, copyFormatOf(shape), 'freeze'), parts);
      await this.client.query(create);
      await this.copier.copy(copySql(staging, shape, copyFormatOf(shape)), parts);
      this.copier.close();
    });
    await publishTable(this.transaction, this.context, load, { staging, isSealed: false });
  }

  /** Puts rows into a scratch table, for the caller to merge. */
  async stageForComparing(shape: TableShape, schema: string, rows: CopyText): Promise<Staging> {
    const columns = await declareColumns(this.client, shape.columns);
    const staging = describeStaging({ schema, name: scratchName(this.pipelineId, shape.oid) }, columns);
    await this.createAndCopy(createStagingSql(staging, 'unlogged'), copySql(staging, shape, 'text', 'freeze'), [rows]);
    return staging;
  }

  async createStaging(shape: TableShape, previous: TableShape | undefined): Promise<void> {
    const load = await this.describe(shape, previous);
    const staging = describeStaging({ ...load.target, name: stagingName(this.pipelineId, shape.oid) }, load.columns);
    await this.transaction.define(async () => {
      await this.rehearse(load);
      await this.transaction.begin();
      await dropStaging(this.client, this.pipelineId, [shape.oid]);
      await this.client.query(createStagingSql(staging));
    });
  }

  async appendToStaging(shape: TableShape, parts: CopyText[]): Promise<void> {
    const staging = await findStaging(this.client, this.pipelineId, shape);
    await this.copier.copy(copySql(staging, shape, copyFormatOf(shape)), parts);
  }

  async sealStaging(shape: TableShape): Promise<void> {
    this.copier.close();
    await sealStaging(this.client, await findStaging(this.client, this.pipelineId, shape), shape);
  }

  async publishStaging(shape: TableShape, previous: TableShape | undefined, isRestart = false): Promise<void> {
    const load = await this.describe(shape, previous, isRestart);
    await this.transaction.define(() => ensureSchema(this.client, load.target.schema));
    await this.transaction.begin();
    const staging = await findStaging(this.client, this.pipelineId, shape);
    await publishTable(this.transaction, this.context, load, { staging, isSealed: true });
  }

  close(): void {
    this.copier.close();
  }

  private async describe(shape: TableShape, previous: TableShape | undefined, isRestart = false): Promise<Load> {
    const target = destinationName(this.context.schemaPrefix, shape);
    await assertNamesFit(this.client, target, shape);
    const load = { shape, target, previous, isRestart };
    if (shape.columns.some(({ userType }) => userType)) {
      const table = await findExisting(this.client, this.context, load);
      await followEnums(this.client, this.context, { shape, previous, table, copy: { isRestart } });
    }
    return { ...load, columns: await declareColumns(this.client, shape.columns, this.context) };
  }

  private async rehearse(load: Load): Promise<boolean> {
    const [exists] = await Promise.all([
      rehearsePublishing(this.client, this.context, load),
      ensureSchema(this.client, load.target.schema),
    ]);
    return exists;
  }

  private async createAndCopy(create: string, copy: string, parts: CopyText[]): Promise<void> {
    await this.transaction.begin();
    await allInTransaction([this.client.query(create), ...parts.map((rows) => copyIn(this.client, copy, rows))]);
  }
}

export function copySql(table: TableName, shape: TableShape, format: CopyFormat, ...options: string[]): string {
  return `${copyInto(table, shape)} (${[`format ${format}`, ...options].join(', ')})`;
}
