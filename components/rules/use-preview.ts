import { useQuery, type UseQueryResult } from '@tanstack/react-query';
import { useEffect, useState } from 'react';
import { rulePreviewQuery } from '@/lib/client/rules';
import type { RulePreview, RulePreviewRequest } from '@/lib/model/rules/api';

const PAUSE_MS = 250;

/** Asks once the typing has paused. Until the answer is to this very request, `isCurrent` is false. */
export function usePreview(
  request: RulePreviewRequest,
  enabled = true,
): { query: UseQueryResult<RulePreview>; isCurrent: boolean } {
  const text = JSON.stringify(request);
  const [asked, setAsked] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setAsked(text), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [text]);
  const query = useQuery({
    ...rulePreviewQuery(JSON.parse(asked) as RulePreviewRequest),
    enabled: enabled && asked === text,
  });
  return { query, isCurrent: asked === text && query.data !== undefined && !query.isPlaceholderData };
}
