import { bigint, boolean, index, jsonb, text, timestamp } from 'drizzle-orm/pg-core';
import type { Actor } from '@/lib/model/access/actor';
import type { AuditEntry, FieldChange } from '@/lib/model/audit/api';
import { AS_NUMBER, tailrace, WITH_ZONE } from './columns';

/** It refers to no other table, so that an entry outlives both its actor and its subject. */
export const auditEntries = tailrace.table(
  'audit_entries',
  {
    id: bigint(AS_NUMBER).primaryKey().generatedAlwaysAsIdentity(),
    at: timestamp(WITH_ZONE).notNull(),
    actor: jsonb().$type<Actor>().notNull(),
    action: text().notNull(),
    subject: jsonb().$type<NonNullable<AuditEntry['subject']>>(),
    message: text().notNull(),
    changes: jsonb().$type<FieldChange[]>().notNull(),
    isConfirmed: boolean().notNull(),
  },
  (table) => [index().on(table.at, table.id)],
);
