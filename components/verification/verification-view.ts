import { createParser, type inferParserType } from 'nuqs/server';
import { TABLES_PER_PAGE, TABLES_VIEW } from '@/components/pipelines/detail/pipeline-view';
import { parseAsChoice } from '@/components/shell/url-text';
import { TABLE_RESULTS, type VerificationQuery, type VerificationSummary } from '@/lib/model/verification/api';

/** What the tab keeps in the page's URL, under names of its own, as the Overview's list has filters too. */
export const VERIFICATION_VIEW = {
  run: createParser({ parse: (text) => (/^[0-9a-f]{16}$/.test(text) ? text : null), serialize: String }),
  result: parseAsChoice(TABLE_RESULTS),
  runSearch: TABLES_VIEW.search,
  runPage: TABLES_VIEW.page,
};
export type VerificationView = inferParserType<typeof VERIFICATION_VIEW>;

export function verdictFilter({ result, runSearch, runPage }: VerificationView): VerificationQuery {
  const offset = (runPage - 1) * TABLES_PER_PAGE;
  return { search: runSearch.trim(), result: result ?? undefined, offset, limit: TABLES_PER_PAGE };
}

/** The one that the URL names, or else the latest. */
export function shownRun(runs: VerificationSummary[], { run }: VerificationView): VerificationSummary | undefined {
  return runs.find(({ id }) => id === run) ?? runs[0];
}
