import fc from 'fast-check';
import { LARGE_VALUE } from './test-pipeline';

const WRITES = ['insert', 'insert', 'insert', 'update', 'update', 'rekey', 'delete', 'transaction', 'rollback'];
const CHANGES = [
  'add',
  'addDefault',
  'addVolatile',
  'drop',
  'renameColumn',
  'widen',
  'rewrite',
  'renameTable',
  'remake',
  'truncate',
  'vacuum',
  'identity',
  'partition',
  'partition',
  'republish',
  'addLabel',
  'alterEnum',
];
/** Few enough that names are used again. */
const COLUMN_NAMES = ['a', 'b', 'c', 'd'];
export const TABLE_NAMES = ['alpha', 'beta', 'gamma', 'omega', 'sigma', 'zeta'];

export const sourceSteps = fc.record({
  kind: fc.oneof(
    { weight: 5, arbitrary: fc.constantFrom(...WRITES) },
    { weight: 1, arbitrary: fc.constantFrom(...CHANGES) },
  ),
  table: fc.nat(),
  pick: fc.nat(999),
  other: fc.nat(999),
});

/** Knows the source's tables just well enough to turn a random step into SQL that succeeds. */
export class SourceModel {
  private tables = [
    { name: 'alpha', style: 'keyed' },
    { name: 'beta', style: 'keyless' },
    { name: 'omega', style: 'partitioned' },
    { name: 'sigma', style: 'keyed' },
  ].map((table) => ({ ...table, columns: [], width: 0, leaves: [] }));
  private serial = 0;
  /** The enum of every table's column `stage`. */
  private stage = { name: 'stage', labels: ['new', 'done'] };

  setup(): string {
    const names = this.tables.map(({ name }) => name).join(', ');
    const created = this.tables.map((table) => `${this.create(table)}; ${this.write('insert', table, 3, 7)}`);
    return `${this.createEnum()}; ${created.join(';\n')}; create publication p for table ${names} with (publish_via_partition_root = true)`;
  }

  tableName(index: number): string {
    return this.tables[index % this.tables.length].name;
  }

  /** Returns a function that takes it back to the tables of this moment, for when later commits are lost. */
  save(): () => void {
    const saved = structuredClone({ tables: this.tables, stage: this.stage });
    return () => void Object.assign(this, saved);
  }

  next({ kind, table: index, pick, other }): string {
    const table = this.tables[index % this.tables.length];
    return WRITES.includes(kind)
      ? this.write(kind, table, pick, other)
      : (this.change(kind, table, pick, other) ?? 'select');
  }

  private createEnum(): string {
    return `create type ${this.stage.name} as enum ('${this.stage.labels.join(`', '`)}')`;
  }

  private create(table): string {
    Object.assign(table, { columns: ['a'], width: 40, leaves: [] });
    const { name, style } = table;
    // The padding spreads a few rows over several pages, between which updates move them.
    const columns = `(id int ${style === 'keyless' ? '' : 'primary key'}, n int, body text, a varchar(40), stage ${this.stage.name}, pad char(1000) default '')`;
    if (style === 'keyed') return `create table ${name} ${columns}`;
    if (style === 'keyless') return `create table ${name} ${columns}; alter table ${name} replica identity full`;
    return `create table ${name} ${columns} partition by range (id); create table rest_${this.serial++} partition of ${name} default;
            ${this.addLeaf(table, 0)}; ${this.addLeaf(table, 1)}`;
  }

  /** Rows that the default partition has in that range would forbid the new one. */
  private addLeaf(table, index: number, rows?: string): string {
    const leaf = (table.leaves[index] = `leaf_${this.serial++}`);
    const [from, to] = [index * 10, index * 10 + 10];
    const clear = `delete from ${table.name} where id >= ${from} and id < ${to}`;
    const bounds = `for values from (${from}) to (${to})`;
    if (!rows) return `${clear}; create table ${leaf} partition of ${table.name} ${bounds}`;
    return `${clear}; create table ${leaf} (like ${table.name}); insert into ${leaf} (id, body) values (${from + 1}, ${rows});
            alter table ${table.name} attach partition ${leaf} ${bounds}`;
  }

  private write(kind: string, table, pick: number, other: number): string {
    const { name, columns, style } = table;
    const column = columns[other % columns.length] ?? 'body';
    const some = `id % ${2 + (pick % 5)} = ${other % 2}`;
    const label = this.stage.labels[(pick + other) % this.stage.labels.length];
    switch (kind) {
      case 'insert':
        return `insert into ${name} (id, n, stage, body) select (${pick} + step * 7) % 40, ${other % 3}, '${label}', ${pick % 2 ? LARGE_VALUE : `'small'`}
                from generate_series(0, ${other % 12}) step on conflict do nothing`;
      case 'update':
        return `update ${name} set ${pick % 2 ? `n = coalesce(n, 0) % 1000 + 1, stage = '${label}'` : `${column} = '${this.serial++}'`} where ${some}`;
      case 'rekey':
        // By way of negative keys, as a primary key is checked row by row.
        return style === 'keyless'
          ? `update ${name} set id = ${other % 40} where ctid = (select min(ctid) from ${name} where ${some})`
          : `update ${name} set id = -1 - id; update ${name} set id = (${pick} - id) % 40`;
      case 'delete':
        return `delete from ${name} where ${some} and id > ${pick % 40}`;
      default: {
        const another = this.tables[other % this.tables.length];
        const steps = [
          this.write('delete', table, other, pick),
          this.write('insert', another, pick, other),
          this.write('update', table, pick, other),
        ];
        return `begin; ${steps.join('; ')}; ${kind === 'rollback' ? 'rollback' : 'commit'}`;
      }
    }
  }

  private change(kind: string, table, pick: number, other: number): string | undefined {
    const { name, columns } = table;
    const alter = `alter table ${name}`;
    const column = columns[pick % columns.length];
    const unused = COLUMN_NAMES.filter((one) => !columns.includes(one));
    const freeName = unused[other % unused.length];
    switch (kind) {
      case 'add':
      case 'addDefault':
      case 'addVolatile': {
        if (!freeName) return undefined;
        columns.push(freeName);
        const filled = { add: '', addDefault: `default '${pick}'`, addVolatile: 'default md5(random()::text)' }[kind];
        return `${alter} add ${freeName} varchar(40) ${filled}`;
      }
      case 'drop':
        table.columns = columns.filter((one) => one !== column);
        return column && `${alter} drop ${column}`;
      case 'renameColumn':
        if (!column || !freeName) return undefined;
        columns[columns.indexOf(column)] = freeName;
        return `${alter} rename ${column} to ${freeName}`;
      case 'widen':
        return column && `${alter} alter ${column} type varchar(${++table.width})`;
      case 'rewrite':
        return `${alter} alter n type ${pick % 2 ? 'int' : 'int8'} using coalesce(n, 0) % 1000 + 5`;
      case 'renameTable': {
        const names = TABLE_NAMES.filter((one) => this.tables.every((taken) => taken.name !== one));
        table.name = names[pick % names.length];
        return `${alter} rename to ${table.name}`;
      }
      case 'remake':
        return `drop table ${name}; ${this.create(table)}; alter publication p add table ${name}`;
      case 'truncate':
        return `truncate ${table.leaves[pick % 4] ?? name}`;
      case 'vacuum':
        return `vacuum full ${table.leaves[pick % 4] ?? name}`;
      case 'identity':
        return table.style === 'keyed' ? `${alter} replica identity ${pick % 2 ? 'full' : 'default'}` : undefined;
      case 'republish':
        return `alter publication p drop table ${name}; ${this.write('update', table, pick, other)}; alter publication p add table ${name}`;
      case 'addLabel': {
        const { name: type, labels } = this.stage;
        const [next, label] = [labels[pick % labels.length], `label ${this.serial++}`];
        labels.splice(labels.indexOf(next), 0, label);
        return `alter type ${type} add value '${label}' before '${next}'`;
      }
      case 'alterEnum':
        return this.alterEnum(pick, other);
      default:
        return this.changePartition(pick, other);
    }
  }

  private alterEnum(pick: number, other: number): string {
    const { stage } = this;
    const [alter, spare] = [`alter type ${stage.name}`, `stage_${this.serial++}`];
    if (other % 3 === 0) return `${alter} rename to ${(stage.name = spare)}`;
    const [label] = stage.labels.splice(pick % stage.labels.length, 1, spare);
    if (other % 3 === 1) return `${alter} rename value '${label}' to '${spare}'`;
    stage.labels.reverse();
    const retypes = this.tables.map(
      ({ name }) =>
        `alter table ${name} alter stage type ${stage.name} using nullif(stage::text, '${label}')::${stage.name}`,
    );
    return [`${alter} rename to ${spare}`, this.createEnum(), ...retypes].join('; ');
  }

  private changePartition(pick: number, other: number): string {
    const table = this.tables.find(({ style }) => style === 'partitioned');
    const index = pick % 3;
    const leaf = table.leaves[index];
    if (!leaf) return this.addLeaf(table, index, other % 2 ? LARGE_VALUE : undefined);
    table.leaves[index] = undefined;
    return other % 2 ? `drop table ${leaf}` : `alter table ${table.name} detach partition ${leaf}`;
  }
}
