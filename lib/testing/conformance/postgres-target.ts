import { quoteTable } from '@/lib/postgres/identifiers';
import { newDestinationDatabase } from '../shared-servers';
import type { TargetKind } from './target';

const AS_TEXT = { getTypeParser: () => (text: string) => text };

export const POSTGRES = {
  showsWholeTransactions: true,
  isUsedByEngineTests: true,
  async create() {
    const database = await newDestinationDatabase();
    const run = async (sql: string) => void (await database.query(sql));
    return {
      database,
      settings: { type: 'postgres' as const, connection: database.settings, schemaPrefix: '' },
      async read(table) {
        const { fields, rows } = await database.reader.query({
          text: `table ${quoteTable(table)}`,
          rowMode: 'array',
          types: AS_TEXT,
        });
        return { columns: fields.map(({ name }) => name), rows };
      },
      createStrangersTable: (table) =>
        run(`create table ${quoteTable(table)} (id int) partition by range (id);
          create table ${quoteTable({ ...table, name: `${table.name}_rest` })} partition of ${quoteTable(table)} default`),
      dropTable: (table) => run(`drop table ${quoteTable(table)}`),
      deleteRow: (table, id) => run(`delete from ${quoteTable(table)} where id = ${id}`),
      addOwnColumn: (table) =>
        run(`alter table ${quoteTable(table)} add mine int; update ${quoteTable(table)} set mine = 7`),
      destroy: () => database.drop(),
    };
  },
} satisfies TargetKind;
