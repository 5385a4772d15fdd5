import type { StoringTable } from '@/lib/model/publications/write-hazards';
import { checkRules, type RuleFacts } from '@/lib/model/rules/check-rules';
import { isSameRules } from '@/lib/model/rules/compare-rules';
import { planRules, type PublishedShapes, type RulesPlan } from '@/lib/model/rules/plan-rules';
import type { Rules } from '@/lib/model/rules/rules';
import type { Check } from '@/lib/model/sources/api';
import { readPublicationRules } from '@/lib/postgres/catalog/publications';
import { readPublication } from '@/lib/postgres/catalog/read-publication';
import { readStoringTables } from '@/lib/postgres/catalog/storing-tables';
import { readSystemIdentifier } from '@/lib/postgres/connection/server-facts';
import type { PipelineRecord } from '@/lib/store/pipelines/pipelines';
import { writeRules, type StoredRules } from '@/lib/store/rules/rules';
import type { Queries, Store } from '@/lib/store/store';
import { conflict, ControlError, refuseIfBlocked } from '../control-error';
import { missingPublication } from '../pipelines/preflight/publication-checks';
import { withSource } from '../sources/with-source';

/** One slip can concern thousands of tables. */
const MOST_TOLD_OF_A_KIND = 10;
const SAVE_ATTEMPTS = 5;

export type RuledSource = PublishedShapes & Pick<RuleFacts, 'lineages'>;

export interface ExaminedRules extends RulesPlan {
  saved: StoredRules;
  checks: Check[];
}

export function lineagesOf(tables: StoringTable[]): RuledSource['lineages'] {
  return tables.map(({ lineage }) => lineage).filter(({ length }) => length > 1);
}

export function readRuledSource(store: Store, sourceId: string, publication: string): Promise<RuledSource> {
  return withSource(store, sourceId, async (client) => {
    const published = await readPublication(client, publication);
    if (!published) refuseIfBlocked([missingPublication(publication, await readPublicationRules(client))]);
    const shapes = published?.tables ?? [];
    return {
      systemIdentifier: await readSystemIdentifier(client),
      shapes,
      lineages: lineagesOf(await readStoringTables(client)),
    };
  });
}

export function examineRules(
  saved: StoredRules,
  rules: Rules,
  source: RuledSource,
  { destination, current }: { destination: { type: string }; current?: PipelineRecord },
): ExaminedRules {
  const plan = planRules(saved, rules, source);
  const facts = { saved: saved.rules, lineages: source.lineages, destination, hasRun: Boolean(current?.revision) };
  return { ...plan, saved, checks: checkRules({ ...plan, ...facts }) };
}

export function firstOfEachKind(checks: Check[]): Check[] {
  const counts = new Map<string, number>();
  return checks.filter(({ code, severity }) => {
    const count = (counts.get(code + severity) ?? 0) + 1;
    counts.set(code + severity, count);
    return count <= MOST_TOLD_OF_A_KIND;
  });
}

export async function saveRules(
  store: Store,
  tx: Queries,
  pipelineId: string,
  { saved, ...plan }: RulesPlan & { saved: StoredRules },
): Promise<void> {
  if (saved.revision === 0 && isSameRules(plan.rules, {})) return;
  if (!(await writeRules(store, tx, pipelineId, plan, saved.revision)))
    throw conflict('rules_changed', "The pipeline's rules were changed by another request meanwhile.", 'Try again.');
}

/** The source is read outside the pipeline's lock, so work that another save has overtaken starts again from that one. */
export async function onLatestRules<Result>(work: () => Promise<Result>): Promise<Result> {
  for (let attempt = 1; ; attempt++) {
    try {
      return await work();
    } catch (error) {
      const isOvertaken = error instanceof ControlError && error.body.code === 'rules_changed';
      if (!isOvertaken || attempt === SAVE_ATTEMPTS) throw error;
    }
  }
}
