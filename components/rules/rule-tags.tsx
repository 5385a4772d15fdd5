import type { ReactNode } from 'react';
import { Tag } from '@/components/ui/badge';
import { summariseRule } from './rule-labels';

export function RuleTags({ rule }: { rule: Parameters<typeof summariseRule>[0] }): ReactNode {
  return summariseRule(rule).map((words) => (
    <Tag key={words} title={words} className="max-w-[min(100%,18rem)]">
      <span className="truncate">{words}</span>
    </Tag>
  ));
}
