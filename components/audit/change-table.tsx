import type { ReactNode } from 'react';
import type { FieldChange } from '@/lib/model/audit/api';

function textOf(value: unknown): string {
  if (Array.isArray(value) && value.length > 0) return value.map(textOf).join('\n');
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** Only values that replaced others, since what was made or deleted has every field among its changes. */
export function previewOf(changes: FieldChange[]): string {
  return changes
    .filter(({ before, after }) => [before, after].every((value) => value !== null && typeof value !== 'object'))
    .map(({ field, before, after, isSecret }) => {
      const name = field.slice(field.lastIndexOf('.') + 1);
      return isSecret ? `${name} changed` : `${name} ${textOf(before)} → ${textOf(after)}`;
    })
    .join(', ');
}

function Value({ value, secretText }: { value: unknown; secretText: string | false }): ReactNode {
  if (value === null || secretText)
    return <span className="text-faint font-sans">{value === null ? 'None' : secretText}</span>;
  return textOf(value);
}

const CELL = 'px-3 py-1.5 text-left align-top whitespace-pre-line wrap-anywhere';

/** What was made has nothing before it, and what was deleted nothing after, so such a column is left out. */
export function ChangeTable({ changes }: { changes: FieldChange[] }): ReactNode {
  const sides = (['before', 'after'] as const).filter((side) => changes.some((change) => change[side] !== null));
  return (
    <div
      role="group"
      aria-label="Values"
      tabIndex={0}
      className="bg-surface max-h-96 overflow-y-auto rounded-md border"
    >
      <table className="w-full table-fixed text-xs">
        <thead className="text-faint border-b [&_th]:font-medium">
          <tr>
            <th className={`${CELL} w-2/5 @3xl:w-1/3`}>Field</th>
            {sides.map((side) => (
              <th key={side} className={CELL}>
                {side === 'before' ? 'Before' : 'After'}
              </th>
            ))}
          </tr>
        </thead>
        <tbody className="divide-y font-mono">
          {changes.map((change) => (
            <tr key={change.field}>
              <th scope="row" className={`${CELL} text-muted font-normal`}>
                {change.field}
              </th>
              {sides.map((side) => (
                <td key={side} className={CELL}>
                  <Value
                    value={change[side]}
                    secretText={
                      change.isSecret && (side === 'after' && change.before !== null ? 'Another secret' : 'A secret')
                    }
                  />
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
