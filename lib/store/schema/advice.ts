import { jsonb, timestamp } from 'drizzle-orm/pg-core';
import type { BlockingPublication } from '@/lib/model/monitoring/advice/blocking-publication';
import type { UnpublishedChildren } from '@/lib/model/monitoring/advice/unpublished-children';
import { belongsTo, tailrace, WITH_ZONE } from './columns';
import { sources } from './wanted';

/** The last look at a source's publications, which costs too much to take for each viewer. */
export const publicationChecks = tailrace.table('publication_checks', {
  sourceId: belongsTo(() => sources.id).primaryKey(),
  checkedAt: timestamp(WITH_ZONE).notNull(),
  blocking: jsonb().$type<BlockingPublication[]>().notNull(),
  unpublishedChildren: jsonb().$type<UnpublishedChildren[]>().notNull().default([]),
});
