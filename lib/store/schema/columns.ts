import type { NotNull } from 'drizzle-orm';
import { pgSchema, text, type AnyPgColumn, type PgTextBuilderInitial } from 'drizzle-orm/pg-core';

export const STORE_SCHEMA = 'tailrace';
export const tailrace = pgSchema(STORE_SCHEMA);

export const AS_NUMBER = { mode: 'number' } as const;
export const WITH_ZONE = { withTimezone: true, precision: 3 } as const;

/** The ID of what a row belongs to. The row is deleted with it. */
export function belongsTo(owner: () => AnyPgColumn): NotNull<PgTextBuilderInitial<'', [string, ...string[]]>> {
  return text().notNull().references(owner, { onDelete: 'cascade' });
}
