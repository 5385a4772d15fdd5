// Says which of the destination's types, if any, stands for an enum, a composite or a range of the source's.
import type pg from 'pg';
import type { Assignment } from '@/lib/engine/contract/assignment';
import { BOOKKEEPING_SCHEMA } from '@/lib/model/pipelines/destination';
import { isSameTable, type TableName } from '@/lib/model/tables/table-name';
import type { ColumnShape, NamedType } from '@/lib/model/tables/table-shape';
import { baseTypeOf } from '@/lib/model/tables/user-types';
import { readTypes, typeUseKey, type TypeFacts } from '@/lib/postgres/catalog/read-types';
import { onlyRow } from '@/lib/postgres/only-row';
import { canHold } from './can-hold';
import { destinationName } from './definition';
import { MARK_PREFIX, parseMark, type EnumMark } from './enum-mark';
import { MAX_NAME_BYTES } from './names';
import { allInTransaction } from './errors';

export interface TypePlace {
  schemaPrefix: string;
  /** Left out in preflight. */
  assignment?: Pick<Assignment, 'pipelineId' | 'source'>;
}

export interface StoredType extends TableName {
  oid: number;
  arrayOid: number;
  sql: string;
  /** `row` is the type of a table's or a view's rows. */
  kind: NamedType['kind'] | 'row';
  labels: string[];
  mark: EnumMark | undefined;
  mayAlter: boolean;
  mayUse: boolean;
}

const TYPES_SQL = `
  select t.oid, typarray as "arrayOid", nspname as schema, typname as name, format_type(t.oid, null) as sql,
    case typtype when 'e' then 'enum' when 'r' then 'range' when 'm' then 'multirange' when 'd' then 'domain'
      when 'c' then coalesce((select 'composite' from pg_class where oid = typrelid and relkind = 'c'), 'row') else 'other' end as kind,
    array(select enumlabel::text from pg_enum where enumtypid = t.oid order by enumsortorder) as labels,
    obj_description(t.oid, 'pg_type') as comment, pg_has_role(typowner, 'usage') as "mayAlter",
    has_type_privilege(t.oid, 'usage') and has_schema_privilege(n.oid, 'usage') as "mayUse"
  from pg_type t join pg_namespace n on n.oid = typnamespace
  where t.oid = any ($3::oid[] || array(
    select y.oid from unnest($1::name[], $2::name[]) wanted (schema, name)
    join pg_namespace s on s.nspname = wanted.schema join pg_type y on y.typname = wanted.name and y.typnamespace = s.oid
    union all select objoid from pg_description where objoid >= 16384 and classoid = 'pg_type'::regclass and starts_with(description, $4)))
  order by t.oid`;

const OPEN_SCHEMAS_SQL = `
  select array(
    select name from unnest($1::text[]) name left join pg_namespace n on n.nspname = name
    where coalesce(has_schema_privilege(n.oid, 'create') and has_schema_privilege(n.oid, 'usage'), has_database_privilege(current_database(), 'create'))
  ) as schemas`;

const CLUSTER_SQL = `select stream ->> 'systemIdentifier' as cluster from _tailrace.pipelines where id = $1`;

export const isUsableSchemaName = (name: string): boolean =>
  Buffer.byteLength(name) <= MAX_NAME_BYTES && !name.startsWith('pg_') && name !== BOOKKEEPING_SCHEMA;

/** The types that have the names of some columns' types, and all the enums that Tailrace made, as of one reading. */
export class StoredTypes {
  private constructor(
    private readonly place: TypePlace,
    private readonly cluster: string,
    readonly all: StoredType[],
    private readonly openSchemas: string[],
    private readonly facts: Map<string, TypeFacts>,
  ) {}

  static async read(
    client: pg.Client,
    place: TypePlace,
    columns: ColumnShape[],
    alsoOids: number[] = [],
  ): Promise<StoredTypes> {
    const involved = new Map(
      columns.flatMap(({ userType }) => userType?.involves ?? []).map((type) => [type.oid, type]),
    );
    const names = [...involved.values()].map((type) => destinationName(place.schemaPrefix, type));
    const schemas = names.map(({ schema }) => schema);
    const [{ rows }, open, source] = await allInTransaction([
      client.query<StoredType & { comment: string | null }>(TYPES_SQL, [
        schemas,
        names.map(({ name }) => name),
        alsoOids,
        MARK_PREFIX,
      ]),
      client.query<{ schemas: string[] }>(OPEN_SCHEMAS_SQL, [[...new Set(schemas)].filter(isUsableSchemaName)]),
      Promise.resolve(
        place.assignment && client.query<{ cluster: string | null }>(CLUSTER_SQL, [place.assignment.pipelineId]),
      ),
    ] as const);
    const all = rows.map(({ comment, ...type }) => ({ ...type, mark: parseMark(comment) }));
    const uses = all
      .filter(({ mark, kind }) => !mark && kind !== 'row')
      .flatMap(({ oid, arrayOid }) => [oid, arrayOid].map((typeOid) => ({ typeOid, typeModifier: -1 })));
    const facts = uses.length > 0 ? await readTypes(client, uses) : new Map<string, TypeFacts>();
    return new StoredTypes(place, source?.rows[0]?.cluster ?? '', all, onlyRow(open).schemas, facts);
  }

  identify({ oid }: { oid: number }): string {
    return `${this.cluster}/${oid}`;
  }

  /** The mark of an enum that this pipeline makes, before it has any label. */
  newMark(type: NamedType): EnumMark {
    const { assignment, schemaPrefix } = this.place;
    const [database, madeBy] = [assignment?.source.database ?? '', `${assignment?.pipelineId ?? ''}/${schemaPrefix}`];
    return { of: this.identify(type), database, madeBy, sql: type.sql, labels: [] };
  }

  nameFor(type: NamedType): TableName {
    return destinationName(this.place.schemaPrefix, type);
  }

  namesake(type: NamedType): StoredType | undefined {
    return this.all.find((stored) => isSameTable(stored, this.nameFor(type)));
  }

  mayCreate(type: NamedType): boolean {
    return this.openSchemas.includes(this.nameFor(type).schema);
  }

  /** The enum that this pipeline made for the source's, or that another made for the very same under the same name. */
  ownEnum(type: NamedType): StoredType | undefined {
    const { of, database, madeBy } = this.newMark(type);
    const copies = this.all.filter(({ mark, mayAlter }) => mayAlter && mark?.of === of);
    const namesake = this.namesake(type);
    return (
      copies.find(({ mark }) => mark?.madeBy === madeBy) ??
      copies.find((copy) => copy === namesake && copy.mark?.database === database)
    );
  }

  /** For an array, its element's. A type that a user made counts if it has the name, and can hold every value. */
  typeFor(column: ColumnShape): StoredType | undefined {
    const base = baseTypeOf(column);
    if (!base || base.kind === 'other') return undefined;
    const [own, namesake] = [this.ownEnum(base), this.namesake(base)];
    if (own || namesake?.kind !== base.kind || !namesake.mayUse) return own;
    const typeOid = column.userType?.isArray ? namesake.arrayOid : namesake.oid;
    const facts = this.facts.get(typeUseKey({ typeOid, typeModifier: -1 }));
    return facts && canHold(facts, column) ? namesake : undefined;
  }
}
