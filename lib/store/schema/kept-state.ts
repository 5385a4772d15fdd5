// The checkpoints and table records of pipelines whose destinations store nothing. A backup holds them.
import { bigint, integer, primaryKey, text } from 'drizzle-orm/pg-core';
import { AS_NUMBER, belongsTo, tailrace } from './columns';
import { pipelines } from './wanted';

/** Who may write a pipeline's entries. */
export const keptStates = tailrace.table('kept_states', {
  pipelineId: belongsTo(() => pipelines.id).primaryKey(),
  epoch: bigint(AS_NUMBER).notNull(),
  /** Raised by each opening, so that a save which was delayed cannot land after its session has ended. */
  turn: integer().notNull().default(1),
});

export const keptEntries = tailrace.table(
  'kept_entries',
  {
    pipelineId: belongsTo(() => keptStates.pipelineId),
    name: text().notNull(),
    /** Not `jsonb`, which reorders keys: the engine compares shapes by their text. */
    json: text().notNull(),
  },
  (table) => [primaryKey({ columns: [table.pipelineId, table.name] })],
);
