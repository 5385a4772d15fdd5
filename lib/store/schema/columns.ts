import { pgSchema } from 'drizzle-orm/pg-core';

export const STORE_SCHEMA = 'tailrace';
export const tailrace = pgSchema(STORE_SCHEMA);

export const AS_NUMBER = { mode: 'number' } as const;
export const WITH_ZONE = { withTimezone: true, precision: 3 } as const;
export const CASCADE = { onDelete: 'cascade' } as const;
