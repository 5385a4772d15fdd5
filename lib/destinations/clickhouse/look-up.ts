import type { Connection } from './connection';
import type { Draft } from './draft';
import { DELETED, identityFields, isLive, keepsDeleted, ROW_DIGEST, ROW_NUMBER, VERSION, type Layout } from './layout';
import { asBinary, readFields, ROWS_PER_BLOCK } from './restate';
import { quoteName, quoteText } from './sql';
import { fieldDefinitions, fieldNames } from './table-sql';

const KEYS_PER_QUERY = 2000;

export interface Found {
  searchKey: string;
  /** With a key, the row's cells. Without, only its number. */
  cells: Buffer[];
}

/** Finds a table's live rows as the open transaction had left them at the moment that this was made. */
export class LookUp {
  private constructor(
    private readonly connection: Connection,
    readonly draft: Draft,
    private readonly spill: { name: string; beforeNumber: bigint } | null,
  ) {}

  /** `nextNumber` is above that of every row written so far. */
  static async open(connection: Connection, draft: Draft, nextNumber: bigint): Promise<LookUp> {
    return new LookUp(
      connection,
      draft,
      draft.hasRows ? { name: await draft.flush(), beforeNumber: nextNumber } : null,
    );
  }

  /** Gives up to `mostEach` rows for each search key, a few at a time however large they are. */
  async *find(searchKeys: string[], mostEach = 1): AsyncGenerator<Found> {
    for (let start = 0; start < searchKeys.length; start += KEYS_PER_QUERY) {
      const query = this.query(searchKeys.slice(start, start + KEYS_PER_QUERY), mostEach);
      for await (const [searchKey, cells] of this.connection.stream<[string, string[]]>(query)) {
        yield { searchKey: searchKey.toLowerCase(), cells: cells.map((cell) => Buffer.from(cell, 'hex')) };
      }
    }
  }

  private query(searchKeys: string[], mostEach: number): string {
    const { connection, spill } = this;
    const { base, layout } = this.draft;
    const hasKey = layout.key.length > 0;
    const searched = hasKey ? identityFields(layout) : [ROW_DIGEST];
    const structure = fieldDefinitions(searched.map(({ sql }, index) => ({ name: `k${index.toString()}`, sql })));
    const wanted = `(${fieldNames(searched)}) in (select * from format(RowBinary, ${quoteText(structure)}, unhex('${searchKeys.join('')}')))`;
    const select = (stored: Layout, layer: number): string => {
      const cells = hasKey
        ? layout.columns.map((column) => readFields(layout, column, stored).join(', '))
        : [quoteName(ROW_NUMBER.name)];
      const isGone = `${DELETED.name} or not (${keepsDeleted(layout) ? isLive(stored) : '1'})`;
      return `select ${asBinary(fieldNames(searched))} as _tailrace_key, [${cells.map(asBinary).join(', ')}] as _tailrace_cells,
                ${layer.toString()} as _tailrace_layer, ${VERSION.name}, ${isGone} as _tailrace_is_gone`;
    };

    let rows = `${select(base.layout, 0)} from ${connection.table(base.name)} final prewhere ${wanted}`;
    if (spill) {
      rows = `select * from (
                ${rows} union all ${select(layout, 1)} from ${connection.table(spill.name)}
                where ${wanted} and ${VERSION.name} < ${spill.beforeNumber.toString()}
              ) order by _tailrace_layer desc, ${VERSION.name} desc limit 1 by _tailrace_key${hasKey ? '' : ', _tailrace_cells'}`;
    }
    return `select _tailrace_key, _tailrace_cells from (${rows}) where not _tailrace_is_gone limit ${mostEach.toString()} by _tailrace_key
            settings max_block_size = ${ROWS_PER_BLOCK.toString()}`;
  }
}
