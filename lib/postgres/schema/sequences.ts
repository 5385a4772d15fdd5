// The stream says nothing of sequences, so a cutover copies their values.
import type pg from 'pg';
import { quoteLiteral } from '../identifiers';

export interface SequenceValue {
  /** Quoted and qualified. */
  name: string;
  value: string;
  isCalled: boolean;
}

/** A longer UNION can overflow the server's stack. */
const MOST_IN_ONE_QUERY = 200;

/** `pg_sequences` hides the value of one that has been restarted and not used since, so each is read as a table. */
export async function readSequenceValues(client: pg.Client, names: string[]): Promise<SequenceValue[]> {
  const values: SequenceValue[] = [];
  for (let from = 0; from < names.length; from += MOST_IN_ONE_QUERY) {
    const selects = names
      .slice(from, from + MOST_IN_ONE_QUERY)
      .map(
        (name) =>
          `select ${quoteLiteral(name)} as name, last_value::text as value, is_called as "isCalled" from ${name}`,
      );
    values.push(...(await client.query<SequenceValue>(selects.join(' union all '))).rows);
  }
  return values;
}

export function setSequencesSql(values: SequenceValue[]): string {
  return `select count(setval(name, value, "isCalled")) from json_to_recordset(${quoteLiteral(JSON.stringify(values))}) as given (name regclass, value int8, "isCalled" bool)`;
}
