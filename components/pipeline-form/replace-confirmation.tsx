import type { ReactNode } from 'react';
import { Checkbox } from '@/components/ui/checkbox';

export const UNCONFIRMED_REASON = 'Confirm replacing the existing tables, or choose another schema prefix.';

export function ReplaceConfirmation(props: {
  checked: boolean;
  onCheckedChange: (checked: boolean) => void;
}): ReactNode {
  return (
    <Checkbox
      {...props}
      className="text-foreground pt-1.5"
      label={<span className="font-medium">Replace the existing tables</span>}
      description="The rows that they hold at the destination are deleted, and cannot be brought back."
    />
  );
}
