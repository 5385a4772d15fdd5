import type { QueryClient } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { CodeBlock } from '@/components/ui/code';
import { Notice } from '@/components/ui/notice';
import { previewPublication, publicationDefinitionQuery, publicationsQuery } from '@/lib/client/publications';
import { formatCountOf } from '@/lib/model/format';
import type { CreatePublicationRequest, PublicationDefinition, PublishedTable } from '@/lib/model/publications/api';
import type { Publication } from '@/lib/model/sources/api';
import { listNames } from '@/lib/model/tables/table-list';
import { tableKey } from '@/lib/model/tables/table-name';
import { PublishedRules } from './published-rules';

/** What became of SQL that was handed to an administrator. */
export type SqlOutcome =
  | { kind: 'missing' | 'unchanged' }
  | { kind: 'differs'; found: PublicationDefinition; surprises: PublishedTable[]; sql: string }
  | { kind: 'done'; publication: Publication };

const wholesale = (definition?: PublicationDefinition): string =>
  JSON.stringify([definition?.allTables ?? false, definition?.schemas ?? []]);

/** Postgres prints a filter its own way, so a table with a filter may be among these and yet be right. */
function findSurprises(found: PublishedTable[], wanted: PublishedTable[]): PublishedTable[] {
  const form = (table: PublishedTable): string =>
    JSON.stringify([tableKey(table), table.columns?.toSorted(), table.rowFilter ?? '']);
  const expected = new Set(wanted.map(form));
  return found.filter((table) => !expected.has(form(table)));
}

/** The publication is as it was asked for when asking for the same again would change nothing. */
export async function findOutcome(
  client: QueryClient,
  sourceId: string,
  request: CreatePublicationRequest,
  stored: PublicationDefinition | undefined,
): Promise<SqlOutcome> {
  const name = request.name.trim();
  const publications = await client.query({ ...publicationsQuery(sourceId), staleTime: 0 });
  const publication = publications.find((one) => one.name === name);
  if (!publication) return { kind: 'missing' };
  const found = await client.query({ ...publicationDefinitionQuery(sourceId, name), staleTime: 0 });
  if (JSON.stringify(found) === JSON.stringify(stored)) return { kind: 'unchanged' };
  const differs = { kind: 'differs', found, surprises: findSurprises(found.tables, request.tables) } as const;
  // A request says nothing of whole schemas, and an update leaves them be.
  if (wholesale(found) !== wholesale(stored)) return { ...differs, sql: '' };
  const { sql, checks } = await previewPublication(sourceId, { ...request, action: 'update' });
  const isDone = sql === '' && checks.every(({ severity }) => severity !== 'blocking');
  return isDone ? { kind: 'done', publication } : { ...differs, sql };
}

function describeScope({ allTables, schemas, operations, tables }: PublicationDefinition): string {
  const whole = allTables ? 'every table' : schemas.length > 0 && `every table of ${listNames(schemas)}`;
  return `It publishes ${whole || formatCountOf(tables.length, 'table')}, with the operations ${operations.join(', ')}.`;
}

export function OutcomeNotice({ name, outcome }: { name: string; outcome: SqlOutcome }): ReactNode {
  if (outcome.kind === 'done') return null;
  if (outcome.kind !== 'differs') {
    const title =
      outcome.kind === 'missing'
        ? `The source has no publication named ${name} yet.`
        : 'The publication has not changed yet.';
    return (
      <Notice role="alert" tone="danger" title={title}>
        Run the SQL in the same database that Tailrace connects to.
      </Notice>
    );
  }
  const { found, surprises, sql } = outcome;
  return (
    <Notice role="alert" tone="danger" title={`The publication ${name} is not the one that you reviewed.`}>
      <p>{describeScope(found)}</p>
      {surprises.length > 0 && <PublishedRules label="Published now" tables={surprises} />}
      <p>{sql ? 'This SQL corrects it:' : 'Have it put back as it was, and then the SQL above run as it stands.'}</p>
      {sql && <CodeBlock code={sql} copyLabel="Copy SQL" className="bg-surface max-h-40 overflow-y-auto" />}
    </Notice>
  );
}
