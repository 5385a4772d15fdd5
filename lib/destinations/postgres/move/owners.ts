// A move keeps each object's owner. But a managed service lets nobody act as a superuser, so what a superuser owns on the
// source goes to the pipeline's own role there. Preflight says so, and refuses any other owner that is out of reach.
import type pg from 'pg';
import { onlyRow } from '@/lib/postgres/only-row';
import type { SourceItem, SourceSchema } from '@/lib/postgres/schema/source-schema';

/** The names are quoted where they need to be. */
export interface Owners {
  own: string;
  outOfReach: string[];
}

export async function readOwners(client: pg.Client): Promise<Owners> {
  const sql = `select quote_ident(current_user) as own,
    array(select quote_ident(rolname) from pg_roles where rolsuper and not pg_has_role(oid, 'member')) as "outOfReach"`;
  return onlyRow(await client.query<Owners>(sql));
}

export function withOwnersInReach(schema: SourceSchema, { own, outOfReach }: Owners): SourceSchema {
  if (outOfReach.length === 0) return schema;
  const isReplaced = (name: string | null): boolean =>
    outOfReach.includes(schema.items.get(`owner of ${name ?? ''}`)?.definition ?? '');
  const replace = (item: SourceItem): SourceItem[] => {
    const { kind, name, parent, dumped } = item;
    if (kind === 'owner' && isReplaced(parent)) {
      const sql = item.createSql?.slice(0, -(item.definition ?? '').length).concat(own);
      return [{ ...item, definition: own, createSql: sql, alterSql: sql }];
    }
    // An owner has every right without a grant.
    if (name.startsWith(`privileges of ${own} o`) && isReplaced(parent)) return [];
    return dumped && outOfReach.some((role) => [role, `"${role}"`].includes(dumped.owner))
      ? [{ ...item, dumped: { ...dumped, ownerSql: '' } }]
      : [item];
  };
  return {
    items: new Map([...schema.items.values()].flatMap(replace).map((item) => [item.name, item])),
    defaultPrivilegesSql: schema.defaultPrivilegesSql.map((sql) =>
      outOfReach.reduce((text, role) => text.replaceAll(` FOR ROLE ${role} `, ' '), sql),
    ),
  };
}
