// For preflight: the columns of new tables that would be text for want of their types, and what would prevent that.
import type pg from 'pg';
import type { DestinationProblem } from '@/lib/engine/contract/destination-admin';
import { formatCount } from '@/lib/model/format';
import { listNames } from '@/lib/model/tables/table-list';
import { tableLabel } from '@/lib/model/tables/table-name';
import type { ColumnShape, NamedType, TableShape } from '@/lib/model/tables/table-shape';
import { baseTypeOf, labelsOf } from '@/lib/model/tables/user-types';
import { quoteName, quoteTable } from '@/lib/postgres/identifiers';
import { createEnumSql, withSuffix } from './plan-enums';
import { planLabels } from './plan-labels';
import { isUsableSchemaName, StoredTypes } from './stored-types';

/** The message names this many, and `columns` has them all. */
const MOST_NAMED = 10;

interface Extension {
  name: string;
  isInstalled: boolean;
  isAvailable: boolean;
  mayCreate: boolean;
  /** Its schema, where the role may not use that. */
  closedSchema: string | null;
}

// Extensions go into `public`, where people's queries find their operators with the usual search path.
const EXTENSIONS_SQL = `
  select wanted.name, e.oid is not null as "isInstalled", v.name is not null as "isAvailable",
    (to_regnamespace('public') is not null and (current_setting('is_superuser')::bool
      or (v.trusted or not v.superuser) and has_database_privilege(current_database(), 'create'))) is true as "mayCreate",
    case when not has_schema_privilege(e.extnamespace, 'usage') then e.extnamespace::regnamespace::text end as "closedSchema"
  from unnest($1::text[]) wanted (name) left join pg_extension e on extname = wanted.name
  left join pg_available_extensions a on a.name = wanted.name
  left join pg_available_extension_versions v on v.name = a.name and v.version = a.default_version`;

const createExtensionSql = (name: string): string => `create extension if not exists ${quoteName(name)} cascade`;

export async function createExtensions(client: pg.Client, names: string[]): Promise<void> {
  await client.query(['set local search_path = public', ...names.map(createExtensionSql)].join('; '));
}

/** Values of these name things in the source's database, or depend on its currency. */
const UNPORTABLE = /^(reg[a-z]+|aclitem|money)(\[\])?$/;

/** The statements that give the destination this type, after those inside it. Undefined where there can be none. */
function typeSql(types: StoredTypes, role: string, column: ColumnShape, type: NamedType): string[] | undefined {
  const [name, holder] = [types.nameFor(type), types.namesake(type)];
  if (type.kind === 'other' || type.kind === 'multirange' || !isUsableSchemaName(name.schema)) return undefined;
  const [schema, table] = [quoteName(name.schema), quoteTable(name)];
  const isBase = type.oid === column.userType?.oid;
  const steps =
    types.mayCreate(type) && holder?.mayUse !== false
      ? []
      : [`create schema if not exists ${schema}`, `grant usage, create on schema ${schema} to ${role}`];
  if (holder?.kind === type.kind && !holder.mayUse) steps.push(`grant usage on type ${table} to ${role}`);
  const labels = labelsOf(column, type);
  if (type.kind === 'enum' && holder?.kind === 'enum') {
    const additions = planLabels({ stored: holder.labels, former: new Map(), wanted: labels, mayAdd: () => true });
    return [...steps, ...additions.map((addition) => `alter type ${table} ${addition}`)];
  }
  if (holder?.kind === type.kind && !(isBase && holder.mayUse)) return steps;
  if (holder) {
    const aside = quoteName(withSuffix(holder, '_own').name);
    steps.push(`alter ${holder.kind === 'row' ? 'table' : 'type'} ${table} rename to ${aside}`);
  }
  if (!holder)
    steps.unshift(`create schema if not exists ${schema}`, `grant usage, create on schema ${schema} to ${role}`);
  if (type.kind === 'enum') return [...steps, createEnumSql(name, labels), `alter type ${table} owner to ${role}`];

  const fields: string[] = [];
  for (const field of type.fields) {
    const inner = column.userType?.involves.find(({ sql }) => [sql, `${sql}[]`].includes(field.sql));
    const making = inner ? typeSql(types, role, column, inner) : [];
    if (!making || UNPORTABLE.test(field.sql)) return undefined;
    steps.push(...making);
    const sql = inner ? quoteTable(types.nameFor(inner)) + field.sql.slice(inner.sql.length) : field.sql;
    fields.push(field.name ? `${quoteName(field.name)} ${sql}` : sql);
  }
  if (type.kind === 'domain') return [...steps, `create domain ${table} as ${fields.join()}`];
  return [
    ...steps,
    `create type ${table} as ${type.kind === 'range' ? `range (subtype = ${fields.join()})` : `(${fields.join(', ')})`}`,
  ];
}

interface TextColumn {
  label: string;
  /** What would prevent it. */
  statements?: string[];
  /** An extension that would, and that the pipeline's role may create. */
  extension?: string;
}

function describe(found: TextColumn[], why: string): Pick<DestinationProblem, 'message' | 'columns' | 'sql'> {
  const columns = found.map(({ label }) => label);
  const more = columns.length > MOST_NAMED ? ` and ${formatCount(columns.length - MOST_NAMED)} more` : '';
  const subject = `${columns.length === 1 ? 'The column' : 'The columns'} ${columns.slice(0, MOST_NAMED).join(', ')}${more}`;
  const statements = [...new Set(found.flatMap(({ statements = [] }) => statements))];
  return {
    message: `${subject} will be text at the destination, ${why}.`,
    ...(more && { columns }),
    ...(statements.length > 0 && { sql: statements.map((statement) => `${statement};`).join('\n') }),
  };
}

/** `tables` are those that have yet to be made. */
export async function findTextColumns(
  client: pg.Client,
  tables: TableShape[],
  { schemaPrefix, role }: { schemaPrefix: string; role: string },
): Promise<DestinationProblem[]> {
  const candidates = tables
    .filter(({ historyOf }) => !historyOf)
    .flatMap((table) => table.columns.map((column) => ({ table, column })))
    .filter(({ column }) => column.type.kind !== 'builtin' && !column.mask);
  if (candidates.length === 0) return [];
  const columns = candidates.map(({ column }) => column);
  const types = await StoredTypes.read(client, { schemaPrefix }, columns);
  const names = new Set(columns.flatMap(({ type }) => (type.kind === 'extension' ? type.extension : [])));
  const extensions = names.size > 0 ? (await client.query<Extension>(EXTENSIONS_SQL, [[...names]])).rows : [];

  const found = candidates.flatMap(({ table, column }): TextColumn[] => {
    const [{ type }, base] = [column, baseTypeOf(column)];
    const typeName = type.kind === 'extension' ? type.name : base?.name;
    const label = `${tableLabel(table)}.${column.name}${typeName ? ` (${typeName})` : ''}`;
    const extension = type.kind === 'extension' && extensions.find(({ name }) => name === type.extension);
    if (extension) {
      const { name, isInstalled, isAvailable, mayCreate, closedSchema } = extension;
      if (closedSchema) return [{ label, statements: [`grant usage on schema ${closedSchema} to ${quoteName(role)}`] }];
      if (isInstalled) return [];
      return [
        isAvailable
          ? { label, statements: [createExtensionSql(name)], ...(mayCreate && { extension: name }) }
          : { label },
      ];
    }
    if (!base) return [{ label }];
    const holder = types.namesake(base);
    const willBeMade = base.kind === 'enum' && types.mayCreate(base) && (!holder || holder.mark);
    return willBeMade || types.typeFor(column)
      ? []
      : [{ label, statements: typeSql(types, quoteName(role), column, base) }];
  });

  const creatable = found.filter(({ extension }) => extension);
  const curable = found.filter(({ extension, statements }) => statements && !extension);
  const lasting = found.filter(({ statements }) => !statements);
  const wanted = [...new Set(creatable.flatMap(({ extension }) => extension ?? []))];
  const problems: [TextColumn[], DestinationProblem][] = [
    [
      creatable,
      {
        code: 'destination_extension_missing',
        ...describe(
          creatable,
          `which lacks the ${wanted.length === 1 ? 'extension' : 'extensions'} ${listNames(wanted)}`,
        ),
        fix: 'Let Tailrace create what is missing, or run this at the destination before the first copy.',
        extensions: wanted,
      },
    ],
    [
      curable,
      {
        code: 'destination_text_columns',
        ...describe(curable, 'which has no fitting type that the pipeline may use'),
        fix: 'Every value still arrives. To keep the types too, run this at the destination as an administrator before the first copy.',
      },
    ],
    [
      lasting,
      {
        code: 'destination_text_columns',
        ...describe(lasting, 'where no SQL can make a fitting type'),
        fix: "Every value still arrives, as the source prints it. An extension's type can be kept once the extension is installed on the destination's server.",
      },
    ],
  ];
  return problems.filter(([some]) => some.length > 0).map(([, problem]) => problem);
}
