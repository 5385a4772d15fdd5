import type { QueryClient } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { CodeBlock } from '@/components/ui/code';
import { Notice } from '@/components/ui/notice';
import { previewPublication } from '@/lib/client/actions';
import { publicationDefinitionQuery, publicationsQuery } from '@/lib/client/queries';
import type { CreatePublicationRequest, PublicationDefinition } from '@/lib/model/api/publications';
import type { Publication } from '@/lib/model/api/source';
import { listNames } from '@/lib/model/table-list';
import { PublishedRules } from './published-rules';

/** What became of SQL that was handed to an administrator. */
export type Outcome =
  | { kind: 'missing' | 'unchanged' }
  | { kind: 'differs'; found: PublicationDefinition; sql: string }
  | { kind: 'done'; publication: Publication };

const wholesale = (definition?: PublicationDefinition): string =>
  JSON.stringify([definition?.allTables ?? false, definition?.schemas ?? []]);

/** The publication is as it was asked for when asking for the same again would change nothing. */
export async function findOutcome(
  client: QueryClient,
  sourceId: string,
  request: CreatePublicationRequest,
  stored: PublicationDefinition | undefined,
): Promise<Outcome> {
  const name = request.name.trim();
  const publications = await client.query({ ...publicationsQuery(sourceId), staleTime: 0 });
  const publication = publications.find((one) => one.name === name);
  if (!publication) return { kind: 'missing' };
  const found = await client.query({ ...publicationDefinitionQuery(sourceId, name), staleTime: 0 });
  if (JSON.stringify(found) === JSON.stringify(stored)) return { kind: 'unchanged' };
  // A request says nothing of whole schemas, and an update leaves them be.
  if (wholesale(found) !== wholesale(stored)) return { kind: 'differs', found, sql: '' };
  const { sql, checks } = await previewPublication(sourceId, { ...request, action: 'update' });
  const isDone = sql === '' && checks.every(({ severity }) => severity !== 'blocking');
  return isDone ? { kind: 'done', publication } : { kind: 'differs', found, sql };
}

function describeScope({ allTables, schemas, operations }: PublicationDefinition): string {
  const whole = allTables ? 'every table' : schemas.length > 0 && `every table of ${listNames(schemas)}`;
  return `It publishes ${operations.join(', ')} of ${whole || 'these tables'}.`;
}

export function OutcomeNotice({ name, outcome }: { name: string; outcome: Outcome }): ReactNode {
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
  const { found, sql } = outcome;
  return (
    <Notice role="alert" tone="danger" title={`The publication ${name} is not the one that you reviewed.`}>
      <p>{describeScope(found)}</p>
      {found.tables.length > 0 && <PublishedRules label="Published now" tables={found.tables} />}
      <p>
        {sql ? 'Have this run to make it so:' : 'Have it put back as it was, and then the SQL above run as it stands.'}
      </p>
      {sql && <CodeBlock code={sql} copyLabel="Copy SQL" className="bg-surface max-h-40 overflow-y-auto" />}
    </Notice>
  );
}
