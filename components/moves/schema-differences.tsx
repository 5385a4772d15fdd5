import type { ReactNode } from 'react';
import { Sentence } from '@/components/notices/sentence';
import { Code, CodeBlock } from '@/components/ui/code';
import { Disclosure } from '@/components/ui/details';
import { formatCount } from '@/lib/model/format';
import {
  DIFFERENCE_STATES,
  type DifferenceState,
  type SchemaDifference,
  type SchemaStatus,
} from '@/lib/model/moves/schema-status';

const HEADINGS: Record<DifferenceState, string> = {
  blocked: 'blocked',
  building: 'being built',
  waiting: 'waiting to be made',
  at_cutover: 'left for the cutover',
  extra: 'only in the new database',
};

function Difference({ object, summary, detail, sql }: SchemaDifference): ReactNode {
  return (
    <li className="space-y-1.5 px-3 py-2 wrap-anywhere">
      <p className="text-muted">
        <Code className="mr-2">{object}</Code> <Sentence text={summary} />
      </p>
      {detail && <p className="text-muted font-mono text-xs leading-4.5 whitespace-pre-wrap">{detail}</p>}
      {sql && (
        <>
          <p className="text-faint text-xs">To run in the new database:</p>
          <CodeBlock code={sql} copyLabel="Copy SQL" className="max-h-40 overflow-y-auto" />
        </>
      )}
    </li>
  );
}

/** One list for each state. Only the blocked ones need the operator, so only they start unfolded. */
export function SchemaDifferences({ schema: { counts, differences } }: { schema: SchemaStatus }): ReactNode {
  return DIFFERENCE_STATES.filter((state) => counts[state] > 0).map((state) => {
    const listed = differences.filter((difference) => difference.state === state);
    const [heading, unlisted] = [`${formatCount(counts[state])} ${HEADINGS[state]}`, counts[state] - listed.length];
    return (
      <Disclosure key={state} summary={heading} open={state === 'blocked'}>
        <ul aria-label={heading} tabIndex={0} className="relative max-h-112 divide-y overflow-y-auto rounded-md border">
          {listed.map((difference) => (
            <Difference key={difference.object} {...difference} />
          ))}
          {unlisted > 0 && (
            <li className="text-faint px-3 py-2">
              {formatCount(unlisted)} not listed, until there are fewer differences.
            </li>
          )}
        </ul>
      </Disclosure>
    );
  });
}
