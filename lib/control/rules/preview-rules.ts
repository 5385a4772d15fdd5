import { driverOf } from '@/lib/destinations/registry';
import { definitionOf, nameAtDestination, type DestinationView } from '@/lib/model/pipelines/destinations-api';
import type { PreviewedTable, RulePreview, RulePreviewRequest } from '@/lib/model/rules/api';
import { describeRules } from '@/lib/model/rules/apply-rules';
import { changeRule, checkChange } from '@/lib/model/rules/change-rule';
import { listEffects } from '@/lib/model/rules/compare-rules';
import { deliveredShape, HISTORY_COLUMNS, historyName, placedName } from '@/lib/model/rules/delivered-shape';
import { emptyHistory } from '@/lib/model/rules/history-shape';
import { suggestMask } from '@/lib/model/rules/suggest-mask';
import { matchesSearch } from '@/lib/model/search-terms';
import type { Check } from '@/lib/model/sources/api';
import {
  bareName,
  compareNames,
  compareTables,
  isSameTable,
  tableKey,
  tableLabel,
} from '@/lib/model/tables/table-name';
import type { ColumnShape, TableShape } from '@/lib/model/tables/table-shape';
import { readColumns } from '@/lib/postgres/catalog/table-columns';
import { findPipeline } from '@/lib/store/pipelines/pipelines';
import { NO_RULES, readStoredRules } from '@/lib/store/rules/rules';
import type { Store } from '@/lib/store/store';
import { found, malformed } from '../control-error';
import { withSource } from '../sources/with-source';
import { examineRules, firstOfEachKind, readRuledSource } from './examine-rules';
import { findPlanned } from './table-rules';

const PAGE_SIZE = 50;

const suggestionFor = ({ key }: TableShape, { name, attnum }: ColumnShape): ReturnType<typeof suggestMask> =>
  suggestMask(name, key.includes(attnum));

function describeTable(
  table: TableShape,
  destination: DestinationView,
  sourceColumns: { name: string; type: string }[],
  checks: Check[],
): PreviewedTable {
  const driver = driverOf(destination);
  const sourceType = (name: string): string => sourceColumns.find((column) => column.name === name)?.type ?? '';
  const typed = (shape: TableShape, column: ColumnShape): { name: string; type: string } => ({
    name: column.name,
    type:
      driver.columnType?.(column, shape.key.includes(column.attnum)) ??
      (column.onSource ? 'text' : sourceType(column.name)),
  });
  const delivered = deliveredShape(table);
  const arriving = new Map(delivered.columns.map((column) => [column.attnum, typed(delivered, column)]));
  const hasHistory = table.keep === 'history';
  // A table that lost a collision has no name there, and its check says which one it needed.
  const placed = table.as?.schema === '' ? bareName(table) : placedName(table);
  const names = [table, ...(table.listedAs ?? [])];
  return {
    ...bareName(table),
    rules: describeRules(table) ?? null,
    destinationName: nameAtDestination(destination, placed),
    historyName: hasHistory ? nameAtDestination(destination, historyName(placed)) : null,
    columns: table.columns.map((column) => ({
      name: column.name,
      type: sourceType(column.name),
      isKey: table.key.includes(column.attnum),
      listedAs: column.listedAs ?? null,
      destinationType: arriving.get(column.attnum)?.type ?? null,
      suggestedMask: suggestionFor(table, column),
    })),
    addedColumns: table.keep === 'deleted' ? [...arriving.values()].slice(-1) : [],
    historyColumns: hasHistory ? HISTORY_COLUMNS.map((column) => typed(emptyHistory(table, 0), column)) : [],
    checks: checks.filter(({ tables }) => tables?.some((one) => names.some((name) => isSameTable(one, name)))),
  };
}

function suggestMasks(table: TableShape): RulePreview['suggestions'] {
  const masks = table.columns.flatMap((column) => {
    const mask = column.mask ? null : suggestionFor(table, column);
    return mask ? [[column.name, mask] as const] : [];
  });
  return masks.length > 0 ? [{ ...bareName(table), masks: Object.fromEntries(masks) }] : [];
}

/** Reads the source alone, so that it can answer before the destination is filled in, or while that is down. */
export async function previewRules(store: Store, request: RulePreviewRequest): Promise<RulePreview> {
  const { sourceId, pipelineId, change, search, offset = 0, limit = PAGE_SIZE } = request;
  if (change && !request.table) throw malformed('table', 'Name the table that the change is for.');
  const current = pipelineId === undefined ? undefined : found(await findPipeline(store.db, pipelineId), 'pipeline');
  if (current && current.sourceId !== sourceId) throw malformed('sourceId', 'The pipeline has another source.');
  const source = await readRuledSource(store, sourceId, request.publication);
  const saved = current ? await readStoredRules(store.db, current.id) : NO_RULES;
  // A table's name there depends on no other field.
  const destination = {
    schemaPrefix: '',
    database: definitionOf(request.destination).fields.database?.suggestion ?? 'default',
    ...(current?.destination.type === request.destination.type && current.destination),
    ...request.destination,
  } as DestinationView;

  const draft = examineRules(saved, request.rules ?? saved.rules, source, { destination, current });
  const only = request.table && (await findPlanned(store, pipelineId, draft, request.table));
  const plan =
    only && change ? examineRules(saved, changeRule(draft, only, change), source, { destination, current }) : draft;
  const misapplied = only && change ? checkChange(draft, plan, only, change) : [];
  const checks = misapplied.length > 0 ? misapplied : plan.checks;

  const all = plan.tables.map(({ after }) => after);
  const isFound = (table: TableShape): boolean =>
    !search || matchesSearch(`${tableLabel(table)}\n${tableLabel(placedName(table))}`, search);
  const matching = all.filter((table) => (only ? table.oid === only.oid : isFound(table))).sort(compareTables);
  const page = matching.slice(offset, offset + limit);
  const columns = await withSource(store, sourceId, (client) => readColumns(client, page));
  return {
    tables: page.map((table) => describeTable(table, destination, columns.get(tableKey(table)) ?? [], checks)),
    total: matching.length,
    schemas: [...new Set(all.map(({ schema }) => schema))].sort(compareNames),
    ruled: all.flatMap((table) => {
      const rules = describeRules(table);
      return rules && (rules.listedAs.length > 0 || rules.heldColumns.length > 0) ? { ...bareName(table), rules } : [];
    }),
    ...(change && { changedRules: plan.rules }),
    suggestions: matching.flatMap(suggestMasks),
    checks: firstOfEachKind(checks),
    effects: listEffects(current?.revision ? plan.tables : []),
  };
}
