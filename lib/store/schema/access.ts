import { sql } from 'drizzle-orm';
import { boolean, check, index, integer, jsonb, text, timestamp, uniqueIndex } from 'drizzle-orm/pg-core';
import type { Actor } from '@/lib/model/access/actor';
import { ROLES } from '@/lib/model/access/roles';
import { belongsTo, tailrace, WITH_ZONE } from './columns';
import { pipelines } from './wanted';

export const installation = tailrace.table('installation', {
  id: integer().primaryKey().default(1),
  /** A known text, encrypted: it tells a wrong key from the right one before any secret is needed. */
  keyCheck: text().notNull(),
});

export const tokens = tailrace.table(
  'tokens',
  {
    id: text().primaryKey(),
    name: text().notNull(),
    role: text({ enum: ROLES }).notNull(),
    hash: text().notNull().unique(),
    /** The one that comes from TAILRACE_TOKEN or the data folder. */
    isFirst: boolean().notNull().default(false),
    createdAt: timestamp(WITH_ZONE).notNull().defaultNow(),
    createdBy: text(),
    /** Null for the first token, and for those from before more than a name was kept. */
    creator: jsonb().$type<Actor>(),
    lastUsedAt: timestamp(WITH_ZONE),
    expiresAt: timestamp(WITH_ZONE),
    /** It was restored, and may have been revoked since the backup was made, so it opens nothing for now. */
    needsConfirmation: boolean().notNull().default(false),
  },
  (table) => [
    uniqueIndex('tokens_one_first')
      .on(table.isFirst)
      .where(sql`is_first`),
  ],
);

/** Those whom single sign-on has admitted, as their provider described them at their latest sign-in. */
export const people = tailrace.table('people', {
  /** A hash of the issuer and the subject. */
  id: text().primaryKey(),
  issuer: text().notNull(),
  subject: text().notNull(),
  name: text().notNull(),
  email: text(),
  /** Null once the provider has stopped giving them one. */
  role: text({ enum: ROLES }),
  /** Of the settings under which they got that role. */
  rulesHash: text().notNull(),
  lastSeenAt: timestamp(WITH_ZONE).notNull(),
});

export const sessions = tailrace.table(
  'sessions',
  {
    hash: text().primaryKey(),
    tokenId: text().references(() => tokens.id, { onDelete: 'cascade' }),
    personId: text().references(() => people.id, { onDelete: 'cascade' }),
    expiresAt: timestamp(WITH_ZONE).notNull(),
  },
  () => [check('sessions_one_holder', sql`num_nonnulls(token_id, person_id) = 1`)],
);

export const shares = tailrace.table(
  'shares',
  {
    id: text().primaryKey(),
    pipelineId: belongsTo(() => pipelines.id),
    hash: text().notNull().unique(),
    label: text(),
    createdBy: text().notNull(),
    creator: jsonb().$type<Actor>(),
    createdAt: timestamp(WITH_ZONE).notNull().defaultNow(),
    expiresAt: timestamp(WITH_ZONE).notNull(),
    /** As for a token. */
    needsConfirmation: boolean().notNull().default(false),
  },
  (table) => [index().on(table.pipelineId)],
);
