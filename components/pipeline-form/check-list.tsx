import type { ReactNode } from 'react';
import { CodeBlock } from '@/components/ui/code';
import { ErrorNotice, Notice } from '@/components/ui/notice';
import type { ApiError } from '@/lib/client/api-error';
import type { Check } from '@/lib/model/api/source';
import { TableNames } from './table-names';

/** The one check that the user may overrule. */
const TABLES_EXIST = 'destination_tables_exist';

export function isConfirmable({ code }: Check): boolean {
  return code === TABLES_EXIST;
}

export function isBlocking(check: Check): boolean {
  return check.severity === 'blocking' && !isConfirmable(check);
}

function rank(check: Check): number {
  return isBlocking(check) ? 0 : isConfirmable(check) ? 1 : 2;
}

interface CheckListProps {
  checks: Check[];
  /** The control that overrules the check for existing tables. */
  confirmation?: ReactNode;
}

export function CheckList({ checks, confirmation }: CheckListProps): ReactNode {
  return (
    <ul aria-label="Checks" className="grid gap-2 empty:hidden">
      {checks
        .toSorted((a, b) => rank(a) - rank(b))
        .map((check) => (
          <li key={`${check.code} ${check.message}`}>
            <Notice
              tone={isBlocking(check) ? 'danger' : 'warning'}
              title={
                <>
                  <span className="sr-only">{check.severity === 'blocking' ? 'Blocking: ' : 'Warning: '}</span>
                  {check.message}
                </>
              }
            >
              <p>{check.fix}</p>
              {check.tables && check.tables.length > 1 && <TableNames tables={check.tables} />}
              {check.sql && (
                <CodeBlock code={check.sql} copyLabel="Copy SQL" className="bg-surface max-h-40 overflow-y-auto" />
              )}
              {isConfirmable(check) && confirmation}
            </Notice>
          </li>
        ))}
    </ul>
  );
}

/** A failed request: the checks that refused it, if any, and otherwise its message. */
export function Refusal({ error, confirmation }: { error: ApiError; confirmation?: ReactNode }): ReactNode {
  const refusing = error.checks.filter(({ severity }) => severity === 'blocking');
  if (refusing.length === 0) return <ErrorNotice error={error} />;
  return (
    <div role="alert" className="grid gap-2">
      <p className="font-medium">Nothing was changed, for {refusing.length === 1 ? 'this reason' : 'these reasons'}:</p>
      <CheckList checks={refusing} confirmation={confirmation} />
    </div>
  );
}
