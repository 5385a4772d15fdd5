// An enum that Tailrace made says so in its comment. The catalog then holds all that is known of it, whichever pipeline
// or role looks. One whose comment is replaced counts as a user's from then on.
import { z } from 'zod';
import { quoteLiteral } from '@/lib/postgres/identifiers';

export const MARK_PREFIX = 'Tailrace keeps this enum in step with its source. ';

const markSchema = z.object({
  /** The source's cluster, and the enum's OID in it. */
  of: z.string(),
  /** Databases that were made from one template have the same OIDs. */
  database: z.string(),
  /** The pipeline that made it, with its schema prefix. */
  madeBy: z.string(),
  /** Its name on the source, as last seen. */
  sql: z.string(),
  /** The text that each of the source's labels has here, by the label's OID on the source. */
  labels: z.array(z.tuple([z.number(), z.string()])),
});
export type EnumMark = z.infer<typeof markSchema>;

export function parseMark(comment: string | null): EnumMark | undefined {
  try {
    return markSchema.parse(JSON.parse(comment?.slice(MARK_PREFIX.length) ?? ''));
  } catch {
    return undefined;
  }
}

export const formatMark = (mark: EnumMark): string => MARK_PREFIX + JSON.stringify(markSchema.parse(mark));

/** SQL for the comment that marks a row of `pg_type`, or its element type. NULL where there is none. */
export const markOfSql = (type: string): string => `(
  select description from pg_description
  where objoid in (${type}.oid, ${type}.typelem) and classoid = 'pg_type'::regclass
    and starts_with(description, ${quoteLiteral(MARK_PREFIX)}) limit 1)`;
