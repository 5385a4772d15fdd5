import { useState, type ReactNode } from 'react';
import { Checkbox } from '@/components/ui/checkbox';
import type { Check } from '@/lib/model/sources/api';
import type { TableName } from '@/lib/model/tables/table-name';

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
        description="Their rows are replaced by the source’s, and cannot be brought back. The columns, types and indexes that you made stay as they are, and missing columns are added."
      />
    ),
  };
}
