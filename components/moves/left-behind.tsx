import type { ReactNode } from 'react';
import { Sentence } from '@/components/notices/sentence';
import { TableNames } from '@/components/pipelines/form/table-names';
import { CodeBlock } from '@/components/ui/code';
import { Disclosure } from '@/components/ui/details';
import type { Check } from '@/lib/model/sources/api';

/** Most of these are accepted and then stay for the whole move, so only a blocking one shows its cure at once. */
export function LeftBehind({ checks }: { checks: Check[] }): ReactNode {
  return checks.map(({ code, severity, message, fix, sql, tables }) => (
    <Disclosure
      key={code}
      open={severity === 'blocking'}
      className="*:[summary]:items-start [&>summary>svg]:mt-0.75"
      summary={
        <span className="min-w-0 font-normal wrap-anywhere">
          <Sentence text={message} />
        </span>
      }
    >
      <div className="space-y-2 pl-4.5">
        <p className="text-faint">{fix}</p>
        {tables && tables.length > 1 && <TableNames tables={tables} />}
        {sql && <CodeBlock code={sql} copyLabel="Copy SQL" className="max-h-40 overflow-y-auto" />}
      </div>
    </Disclosure>
  ));
}
