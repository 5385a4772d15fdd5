// DuckDB gives a table or an index only as the text of its CREATE statement, so a changed one is made from that text.
import type { TableName } from '@/lib/model/tables/table-name';
import { foldName, quoteName, quoteTable } from '../sql';

const NAME = String.raw`(?:"(?:[^"]|"")*"|[^\s".(]+)`;
const CREATE = new RegExp(String.raw`^(CREATE (?:TABLE|(?:UNIQUE )?INDEX ${NAME} ON) )${NAME}(?:\.${NAME})*(.*)$`, 's');
/** A string, or a name with what shows it to be a type, a field or a function instead of a column. */
const TOKEN = /'(?:[^']|'')*'|(\bAS |\bUSING |\.)?("(?:[^"]|"")*"|[\w$\u0080-\uffff]+)(\()?/g;
/** A string, a name or one other character. */
const LIST_TOKEN = /'(?:[^']|'')*'|"(?:[^"]|"")*"|[\w$\u0080-\uffff]+|./gs;
const AFTER_TYPE = /^(DEFAULT|NOT|PRIMARY|UNIQUE|CHECK)$/;

/** Points a CREATE TABLE or CREATE INDEX, as DuckDB prints them, at another table. */
export function retarget(sql: string, table: TableName): string {
  return sql.replace(CREATE, (_, start: string, rest: string) => start + quoteTable(table) + rest);
}

/** Gives a CREATE TABLE other types. `types` has an entry for each column, which is undefined for one that stays. */
export function retypeColumns(sql: string, types: (string | undefined)[]): string {
  const list = CREATE.exec(sql)?.[2] ?? '';
  let [text, depth, column, tokensSeen, isInOldType] = ['', 0, 0, 0, false];
  for (const token of list.match(LIST_TOKEN) ?? []) {
    const endsColumn = depth === 1 && (token === ',' || token === ')');
    if (endsColumn || (depth === 1 && AFTER_TYPE.test(token))) isInOldType = false;
    if (!isInOldType) text += token;
    if (endsColumn) [column, tokensSeen] = [column + 1, 0];
    else if (depth === 1 && token !== ' ' && tokensSeen++ === 0 && types[column] !== undefined) {
      text += ` ${types[column] ?? ''} `;
      isInOldType = true;
    }
    depth += Number('(['.includes(token)) - Number(')]'.includes(token));
  }
  return sql.slice(0, sql.length - list.length) + text;
}

/** `rename` gets each column that the index names, folded, and returns its new name if it has one. */
export function renameInIndex(sql: string, rename: (column: string) => string | undefined): string {
  const expressions = CREATE.exec(sql)?.[2] ?? '';
  const renamed = expressions.replace(TOKEN, (token, before?: string, name?: string, call?: string) => {
    if (name === undefined || (before ?? call)) return token;
    const next = rename(foldName(name.startsWith('"') ? name.slice(1, -1).replaceAll('""', '"') : name));
    return next === undefined ? token : quoteName(next);
  });
  return sql.slice(0, sql.length - expressions.length) + renamed;
}

/** Folded, and with any keywords of its expressions among them. */
export function indexedColumns(sql: string): string[] {
  const names: string[] = [];
  renameInIndex(sql, (name) => void names.push(name));
  return names;
}
