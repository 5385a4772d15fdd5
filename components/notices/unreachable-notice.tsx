import type { ReactNode } from 'react';
import { Notice, type ShownError } from '@/components/ui/notice';
import { NextStep } from './failure-details';

interface UnreachableNoticeProps {
  error: ShownError;
  /** The source's name, on a page that lists several. */
  subject?: string;
  action: ReactNode;
}

export function UnreachableNotice({ error: { message, hint }, subject, action }: UnreachableNoticeProps): ReactNode {
  return (
    <Notice tone="danger" title="The source cannot be reached" subject={subject} action={action}>
      <p>{message} It is tried again every few seconds.</p>
      {hint && <NextStep>{hint}</NextStep>}
    </Notice>
  );
}
