// Reads a table's engine clause, as `system.tables` prints it.
import { DiagnosedError } from '@/lib/model/failure';
import { dataFields, DELETED, identityFields, type Layout } from './layout';
import { versionsName } from './names';

/** Quoted names and texts may hold any words, so each is one token. */
const TOKEN = /`(?:[^`\\]|\\.)*`|'(?:[^'\\]|\\.)*'| (?:TTL|SETTINGS) |\w+|./gs;

const tokensOf = (clause: string): string[] => clause.match(TOKEN) ?? [];

/** What follows the sorting key. */
export function ttlAndSettings(clause: string): string {
  const tokens = tokensOf(clause);
  const start = tokens.findIndex((token) => token === ' TTL ' || token === ' SETTINGS ');
  return start < 0 ? '' : tokens.slice(start).join('');
}

/** The names and words in each of the TTL's rules. */
function ttlRules(clause: string): string[][] {
  const [first, ...tokens] = tokensOf(ttlAndSettings(clause));
  if (first !== ' TTL ') return [];
  const rules: string[][] = [[]];
  let depth = 0;
  for (const token of tokens) {
    if (token === ' SETTINGS ') break;
    if (token === '(' || token === ')') depth += token === '(' ? 1 : -1;
    else if (token === ',' && depth === 0) rules.push([]);
    else rules.at(-1)?.push(token.replace(/^`|`$|\\(.)/gs, '$1'));
  }
  return rules;
}

/**
 * The marker of a deleted row holds NULL outside the key, which a TTL such as `assumeNotNull(day) + interval 1 year`
 * reads as 1970. ClickHouse then discards the marker as it is inserted, and the deleted row stays in view.
 */
export function assertTtlKeepsDeletions(clause: string, layout: Layout): void {
  const key = identityFields(layout).map(({ name }) => name);
  const emptied = dataFields(layout).filter(({ name }) => !key.includes(name));
  const isHarmless = (rule: string[]): boolean =>
    [DELETED.name, 'DISK', 'VOLUME', 'RECOMPRESS'].some((word) => rule.includes(word)) ||
    !emptied.some(({ name }) => rule.includes(name));
  if (ttlRules(clause).every(isHarmless)) return;
  throw new DiagnosedError({
    code: 'destination_table_unfit',
    summary: `The TTL of ${versionsName(layout.table)} in ClickHouse could discard the markers of deleted rows, and so keep those rows in view.`,
    hint: `Set it again with MODIFY TTL, ending in WHERE ${DELETED.name} = 0.`,
  });
}
