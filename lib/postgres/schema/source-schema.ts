// Joins the items of a source's catalog with the entries of its dump, which were read under one snapshot.
import type { ArchiveEntry } from '../dump/archive';
import { quoteLiteral, quoteName } from '../identifiers';
import type { SchemaItem } from './schema-items';

export interface SourceItem extends SchemaItem {
  /** pg_dump's statements for the object, and then those for its owner, whose name is quoted, and for its grants and comments. */
  dumped?: { sql: string; settings: string; owner: string; ownerSql: string; followers: string };
  /** pg_dump breaks a circle by making a view first with no query. */
  isPlaceholder?: boolean;
}

export interface SourceSchema {
  /** By name, in an order in which they can be made. */
  items: Map<string, SourceItem>;
  /** They apply to whatever is made after them, so they come last. */
  defaultPrivilegesSql: string[];
}

/** These have no place in the catalog, and belong to the first entry that they depend on. */
const FOLLOWERS = new Set(['ACL', 'COMMENT', 'SECURITY LABEL', 'ROW SECURITY']);
/** An index, constraint or trigger has its table's owner, and an extension keeps the role that made it. */
const UNOWNED =
  /^(INDEX|.*CONSTRAINT|TRIGGER|RULE|POLICY|EXTENSION|CAST|TRANSFORM|ACCESS METHOD|USER MAPPING|TEXT SEARCH (PARSER|TEMPLATE))$/;

/** As pg_restore does, it takes the object's name from the statement that would drop it. */
function ownerSql({ kind, owner, dropSql }: ArchiveEntry): string {
  const [, object] = /^DROP (.*);\s*$/s.exec(dropSql) ?? [];
  return object && owner && !UNOWNED.test(kind) ? `alter ${object} owner to ${quoteName(owner)};\n` : '';
}

/** A tablespace belongs to a server, so one that the destination lacks gives way to the default. */
function settingsSql({ tablespace, accessMethod }: ArchiveEntry): string {
  return [
    tablespace &&
      `select set_config('default_tablespace', spcname, true) from pg_tablespace where spcname = ${quoteLiteral(tablespace)};`,
    accessMethod && `set local default_table_access_method = ${quoteName(accessMethod)};`,
  ].join('');
}

export function joinSchema(catalog: Map<string, SchemaItem>, entries: ArchiveEntry[]): SourceSchema {
  const lasting = [...catalog.values()].filter(
    ({ isInvalid, parent }) => !isInvalid && !catalog.get(parent ?? '')?.isInvalid,
  );
  const unplaced = new Map<string, SourceItem>(lasting.map((item) => [item.id, { ...item }]));
  // pg_dump gives a user mapping no address, so that goes by the statement that would drop it.
  const mappings = new Map(
    lasting.flatMap(({ kind, dropSql = '', id }) =>
      kind === 'user mapping for' ? [[`${dropSql};`.toLowerCase(), id]] : [],
    ),
  );
  const byEntry = new Map<number, SourceItem>();
  for (const entry of entries) {
    const item = unplaced.get(mappings.get(entry.dropSql.trim().toLowerCase()) ?? entry.address);
    if (!item || FOLLOWERS.has(entry.kind) || entry.sql.startsWith('--')) continue;
    unplaced.delete(item.id);
    byEntry.set(entry.id, item);
    item.dumped = {
      sql: entry.sql,
      settings: settingsSql(entry),
      owner: quoteName(entry.owner),
      ownerSql: ownerSql(entry),
      followers: '',
    };
  }
  for (const { kind, tag, sql, dependencies } of entries) {
    const [leader] = dependencies.flatMap((id) => byEntry.get(id) ?? []);
    // Only an extension's owner may comment on it, and the comment comes with the extension anyway.
    if (FOLLOWERS.has(kind) && leader?.dumped && !tag.startsWith('EXTENSION ')) leader.dumped.followers += sql;
    for (const view of kind === 'RULE' && tag.endsWith(' _RETURN') ? dependencies : []) {
      const item = byEntry.get(view);
      if (item?.kind === 'view' && sql.startsWith(`CREATE OR REPLACE VIEW ${item.name.slice('view '.length)} `))
        item.isPlaceholder = true;
    }
  }
  const all = [...byEntry.values(), ...unplaced.values()];
  // An object can be given to a role only once that may create objects in its schema.
  const ofSchemas = all.filter(({ name, parent }) => (parent ?? name).startsWith('schema '));
  return {
    items: new Map([...ofSchemas, ...all].map((item) => [item.name, item])),
    defaultPrivilegesSql: entries.filter(({ kind }) => kind === 'DEFAULT ACL').map(({ sql }) => sql),
  };
}
