import { keepPreviousData } from '@tanstack/react-query';
import type { RulePreview, RulePreviewRequest } from '@/lib/model/rules/api';
import { live, posted, type ApiQuery } from './queries';
import { action } from './request';

export const pipelineRulesQuery = live('/v1/pipelines/[id]/rules', 10_000);

/** Each answer costs a reading of the source's catalog, so it is asked for again only when the question changes. */
export function rulePreviewQuery(request: RulePreviewRequest): ApiQuery<RulePreview> {
  return { ...posted('/v1/rule-previews')(request), placeholderData: keepPreviousData, refetchOnWindowFocus: false };
}

export const changeTableRule = action('PATCH', '/v1/pipelines/[id]/tables/rule');
export const acceptColumns = action('POST', '/v1/pipelines/[id]/tables/accept-columns');
