import { formatCountOf } from '@/lib/model/format';
import type { AppliedRules, Keep, Mask, Rules, TableRule } from '@/lib/model/rules/rules';
import { tableLabel } from '@/lib/model/tables/table-name';

/** What a rule does with one column. */
export type Treatment = Mask | 'text' | 'plain';

export const TREATMENTS: Record<Treatment, { label: string; detail?: string }> = {
  plain: { label: 'As it is' },
  text: { label: 'As text', detail: 'As Postgres prints it' },
  hash: { label: 'Hashed', detail: 'Joins still work' },
  redact: { label: 'Redacted', detail: 'The text [redacted]' },
  null: { label: 'As NULL', detail: 'Keeps its type' },
};

export const HELD_LABEL = 'Held back';

export const KEEP_LABELS: Record<Keep, { label: string; description: string }> = {
  current: { label: 'Current rows', description: 'A mirror of the source.' },
  deleted: { label: 'Deleted rows too', description: 'They stay, marked with the time of the delete.' },
  history: { label: 'History', description: 'A mirror, and a second table with every change.' },
};

export const NEW_COLUMNS_LABELS: Record<NonNullable<Rules['newColumns']>, string> = {
  include: 'Include',
  hold: 'Hold until accepted',
};

type AnyRule = Pick<TableRule, 'masks' | 'asText' | 'keep'> & Partial<Pick<AppliedRules, 'as' | 'heldColumns'>>;

export function maskOf(rule: AnyRule | null | undefined, column: string): Mask | undefined {
  // A column may well be called `constructor`.
  return rule?.masks && Object.hasOwn(rule.masks, column) ? rule.masks[column] : undefined;
}

export function treatmentOf(rule: AnyRule | null | undefined, column: string): Treatment {
  return maskOf(rule, column) ?? (rule?.asText?.includes(column) ? 'text' : 'plain');
}

/** A few words for each thing that the rule does. */
export function summariseRule({ as, masks = {}, asText = [], keep, heldColumns = [] }: AnyRule): string[] {
  const maskCount = Object.keys(masks).length;
  return [
    as && `As ${tableLabel(as)}`,
    maskCount > 0 && formatCountOf(maskCount, 'mask'),
    asText.length > 0 && `${formatCountOf(asText.length, 'column')} as text`,
    keep === 'deleted' && 'Keeps deleted rows',
    keep === 'history' && 'Keeps history',
    heldColumns.length > 0 && `${formatCountOf(heldColumns.length, 'column')} held back`,
  ].filter((words) => typeof words === 'string');
}

/** Empty for a plain mirror. */
export function summariseRules({ schemas = {}, newColumns, tables = [] }: Rules): string {
  const schemaCount = Object.keys(schemas).length;
  return [
    schemaCount > 0 && `${formatCountOf(schemaCount, 'schema')} renamed`,
    tables.length > 0 && formatCountOf(tables.length, 'table rule'),
    newColumns === 'hold' && 'New columns held back',
  ]
    .filter(Boolean)
    .join(' · ');
}
