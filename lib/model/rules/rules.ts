// A pipeline's rules say how what arrives differs from what the source publishes. They go by names, as people write them.
import { z } from 'zod';
import { tableNameSchema, type TableName } from '../tables/table-name';

export const MOST_TABLE_RULES = 20_000;
/** As many as a table can have in Postgres. */
export const MOST_COLUMNS = 1600;

/** From the one that tells least of a value to the one that tells most. */
export const MASKS = ['null', 'redact', 'hash'] as const;
export type Mask = (typeof MASKS)[number];
/** What `redact` puts in place of every value but NULL. */
export const REDACTED = '[redacted]';

export const KEEPS = ['current', 'deleted', 'history'] as const;
export type Keep = (typeof KEEPS)[number];

const nameSchema = tableNameSchema.shape.name;

/** Takes a word in any letter case and with spaces around it. YAML reads the bare word null as no value at all. */
export function oneOfWords<const Word extends string>(words: readonly Word[]): z.ZodType<Word> {
  const tidy = (typed: unknown): unknown =>
    typeof typed === 'string' ? typed.trim().toLowerCase() : (typed ?? 'null');
  return z.preprocess(tidy, z.enum(words));
}

export const keepSchema = oneOfWords(KEEPS);

/** A name on the source may really have spaces around it, but nobody means to give them to a new one. */
const newNameSchema = z.string().trim().min(1).max(63);
export const deliveredNameSchema = z.strictObject({ schema: newNameSchema, name: newNameSchema });

export const tableRuleSchema = z.strictObject({
  ...tableNameSchema.shape,
  as: deliveredNameSchema.optional(),
  masks: z.record(nameSchema, oneOfWords(MASKS)).optional(),
  asText: z.array(nameSchema).max(MOST_COLUMNS).optional(),
  keep: keepSchema.optional(),
});
export type TableRule = z.infer<typeof tableRuleSchema>;

export const rulesSchema = z
  .strictObject({
    schemas: z.record(nameSchema, newNameSchema).optional(),
    newColumns: oneOfWords(['include', 'hold']).optional(),
    tables: z.array(tableRuleSchema).max(MOST_TABLE_RULES).optional(),
  })
  .meta({ id: 'Rules' });
export type Rules = z.infer<typeof rulesSchema>;

export interface BoundColumn {
  name: string;
  attnum: number;
}

/**
 * What a table's name stood for on the source when a rule for it was saved, or a column of it accepted. A rule follows
 * the table and its columns through renames by these numbers, even if no pipeline was running to see the rename.
 */
export interface Binding extends TableName {
  /** OIDs and attnums mean nothing on another cluster. */
  systemIdentifier: string;
  oid: number;
  /** All that it published then, but for those that were held back. */
  columns?: BoundColumn[];
  /** The new columns that someone has accepted since. */
  accepted?: BoundColumn[];
}

export interface BoundRules {
  rules: Rules;
  bindings: Binding[];
}

/** The rules as they fall on one table today, by its columns' present names. */
export const appliedRulesSchema = z
  .object({
    /** The names under which `rules.tables` lists what applies to it. They differ from its own after a rename. */
    listedAs: z.array(tableNameSchema),
    as: tableNameSchema.nullable().describe('Its name at the destination, where a rule changes that.'),
    keep: z.enum(KEEPS),
    masks: z.record(z.string(), z.enum(MASKS)),
    asText: z.array(z.string()),
    heldColumns: z.array(z.string()).describe('New columns that are held back until someone accepts them.'),
  })
  .meta({ id: 'AppliedRules' });
export type AppliedRules = z.infer<typeof appliedRulesSchema>;
