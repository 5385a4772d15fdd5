import type { NotNull } from 'drizzle-orm';
import { customType, pgSchema, text, type AnyPgColumn, type PgTextBuilderInitial } from 'drizzle-orm/pg-core';
import type { z } from 'zod';

export const STORE_SCHEMA = 'tailrace';
export const tailrace = pgSchema(STORE_SCHEMA);

export const AS_NUMBER = { mode: 'number' } as const;
export const WITH_ZONE = { withTimezone: true, precision: 3 } as const;

/** The ID of what a row belongs to. The row is deleted with it. */
export function belongsTo(owner: () => AnyPgColumn): NotNull<PgTextBuilderInitial<'', [string, ...string[]]>> {
  return text().notNull().references(owner, { onDelete: 'cascade' });
}

type Json<Value> = { data: Value; driverData: unknown };
type JsonColumn<Value> = ReturnType<typeof customType<Json<Value>>>;

/** Stored JSON is as old as its writer. The column parses its own values, so no query reads one without its defaults. */
export function parsedJson<Value>(parse: (stored: unknown) => Value): JsonColumn<Value> {
  return customType<Json<Value>>({ dataType: () => 'jsonb', toDriver: JSON.stringify, fromDriver: parse });
}

/** For what a process reported. One that does not fit is given as it is, or a bad report would hide every pipeline. */
export function reportedJson<Value>(schema: z.ZodType<Value>): JsonColumn<Value> {
  return parsedJson((stored) => schema.safeParse(stored).data ?? (stored as Value));
}
