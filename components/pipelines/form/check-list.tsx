import { useState, type ReactNode } from 'react';
import { Checkbox } from '@/components/ui/checkbox';
import { CodeBlock } from '@/components/ui/code';
import { ErrorNotice, Notice } from '@/components/ui/notice';
import type { ApiError } from '@/lib/client/api-error';
import { formatCount } from '@/lib/model/format';
import type { Check } from '@/lib/model/sources/api';
import type { TableName } from '@/lib/model/tables/table-name';
import { TableNames } from './table-names';

/** The one check that the user may overrule. */
const TABLES_EXIST = 'destination_tables_exist';
const MOST_OF_A_KIND = 3;

export function isConfirmable({ code }: Check): boolean {
  return code === TABLES_EXIST;
}

export function isBlocking(check: Check): boolean {
  return check.severity === 'blocking' && !isConfirmable(check);
}

function rank(check: Check): number {
  return isBlocking(check) ? 0 : isConfirmable(check) ? 1 : 2;
}

interface Shown extends Check {
  /** The messages of the checks that it stands for. */
  folded?: string[];
}

/** Where each of thousands of tables has the same trouble, the rest become one notice with all of their SQL. */
function foldRepeats(checks: Check[]): Shown[] {
  const groups = new Map<string, Check[]>();
  for (const check of checks) {
    const key = `${check.code} ${check.severity}`;
    const group = groups.get(key);
    if (group) group.push(check);
    else groups.set(key, [check]);
  }
  return [...groups.values()].flatMap((group) => {
    const rest = group.slice(MOST_OF_A_KIND);
    const [first] = rest;
    if (!first || rest.length === 1) return group;
    const summary: Shown = {
      ...first,
      message: `${formatCount(rest.length)} more of the same kind`,
      fix: [...new Set(rest.map(({ fix }) => fix))].slice(0, MOST_OF_A_KIND).join(' '),
      sql: rest.flatMap(({ sql }) => sql ?? []).join('\n'),
      tables: rest.flatMap(({ tables }) => tables ?? []),
      folded: rest.map(({ message }) => message),
    };
    return [...group.slice(0, MOST_OF_A_KIND), summary];
  });
}

interface CheckListProps {
  checks: Check[];
  /** The control that overrules the check for existing tables. */
  confirmation?: ReactNode;
  /** The control that agrees to create the extensions which a check names. */
  extensionConsent?: ReactNode;
  /** A button that leads to a check's cause. */
  actionFor?: (check: Check) => ReactNode;
}

export function CheckList({ checks, confirmation, extensionConsent, actionFor }: CheckListProps): ReactNode {
  return (
    <ul aria-label="Checks" className="grid gap-2 empty:hidden">
      {foldRepeats(checks)
        .toSorted((a, b) => rank(a) - rank(b))
        .map((check) => (
          <li key={`${check.code} ${check.severity} ${check.message}`}>
            <Notice
              tone={isBlocking(check) ? 'danger' : 'warning'}
              action={actionFor?.(check)}
              title={
                <>
                  <span className="sr-only">{check.severity === 'blocking' ? 'Blocking: ' : 'Warning: '}</span>
                  {check.message}
                </>
              }
            >
              {(check.folded ?? check.columns) && (
                <div
                  role="group"
                  aria-label={check.message}
                  tabIndex={0}
                  className="max-h-40 overflow-y-auto text-xs leading-5 whitespace-pre-line"
                >
                  {(check.folded ?? check.columns)?.join('\n')}
                </div>
              )}
              <p>{check.fix}</p>
              {check.tables && check.tables.length > 1 && <TableNames tables={check.tables} />}
              {check.sql && (
                <CodeBlock code={check.sql} copyLabel="Copy SQL" className="bg-surface max-h-40 overflow-y-auto" />
              )}
              {isConfirmable(check) && confirmation}
              {check.extensions && extensionConsent}
            </Notice>
          </li>
        ))}
    </ul>
  );
}

/** A failed request: the checks that refused it, if any, and otherwise its message. */
export function Refusal({ error, ...list }: { error: ApiError } & Omit<CheckListProps, 'checks'>): ReactNode {
  const refusing = error.checks.filter(({ severity }) => severity === 'blocking');
  if (refusing.length === 0) return <ErrorNotice error={error} />;
  return (
    <div role="alert" className="grid gap-2">
      <p className="font-medium">Nothing was changed, for {refusing.length === 1 ? 'this reason' : 'these reasons'}:</p>
      <CheckList checks={refusing} {...list} />
    </div>
  );
}

export const UNCONFIRMED_REASON = 'Confirm replacing the existing tables, or send the pipeline elsewhere.';

interface Confirmation {
  /** Undefined until the box is ticked. */
  agreed: TableName[] | undefined;
  checkbox: ReactNode;
}

/** A tick holds for the tables that stood beside it, at the place that `target` names, and for no others. */
export function useReplaceConfirmation(check: Check | undefined, target = ''): Confirmation {
  const [ticked, setTicked] = useState<string>();
  const question = check && JSON.stringify([target, check.tables]);
  const isTicked = question !== undefined && ticked === question;
  return {
    agreed: isTicked ? check?.tables : undefined,
    checkbox: (
      <Checkbox
        checked={isTicked}
        onCheckedChange={(checked) => setTicked(checked ? question : undefined)}
        className="text-foreground pt-1.5"
        label={<span className="font-medium">Replace the existing tables</span>}
        description="Their rows are replaced by the source’s, and cannot be brought back. The tables keep their columns, indexes, constraints and triggers, and are altered only to match the source’s columns. If you add a column and the source later gains one of the same name and type, its values replace yours."
      />
    ),
  };
}
