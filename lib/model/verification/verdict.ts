import { z } from 'zod';

export const MOST_EXAMPLES = 10;

export interface RowDifference {
  /** The key's values as Postgres prints a row, or the whole row where there is no key. Never shown to support. */
  key: string;
  /** `missing` from the destination, `extra` there, or there with other values. */
  kind: 'missing' | 'extra' | 'changed';
}

/** What verification found out about one table. */
export const tableVerdictSchema = z.object({
  schema: z.string(),
  name: z.string(),
  result: z.enum(['equal', 'different', 'skipped']),
  /** It holds no row values. */
  reason: z.string().nullable().describe('Why it was skipped.'),
  sourceRows: z.number().nullable(),
  destinationRows: z.number().nullable(),
  examples: z.array(z.object({ key: z.string(), kind: z.enum(['missing', 'extra', 'changed']) })),
});
export type TableVerdict = z.infer<typeof tableVerdictSchema>;
