import { z } from 'zod';
import { actorSchema } from '../access/actor';
import { causeSchema } from '../failure';
import { checkSchema } from '../sources/api';
import { connectionAddressSchema } from '../sources/connection';
import { TABLE_STATES } from '../states';
import { verificationSummarySchema } from '../verification/api';
import { cutoverStepSchema } from './cutover';
import { schemaStatusSchema } from './schema-status';

export const startCutoverSchema = z.strictObject({
  freezeSource: z
    .boolean()
    .default(false)
    .describe(
      'Agrees to make the source database read-only and to end every other session in it. Without that, the cutover waits for you to stop the writers.',
    ),
});

export const lateWritesSchema = z.object({
  noticedAt: z.iso.datetime(),
  tableCount: z.number(),
  firstTables: z.array(z.string()).describe('The first few, as `schema.name`.'),
});
export type LateWrites = z.infer<typeof lateWritesSchema>;

export const cutoverSchema = z
  .object({
    id: z.string(),
    state: z
      .enum(['running', 'done', 'failed'])
      .describe('`done` once the application may use the new database. The last three steps follow that.'),
    steps: z.array(cutoverStepSchema),
    writesPausedMs: z
      .number()
      .nullable()
      .describe(
        'From when writes were stopped until `done`, or until the source had them back. Null until then, and for one that failed before it froze the source.',
      ),
    freezeSource: z.boolean(),
    frozenAt: z.iso.datetime().nullable().describe('When it began to make the source read-only, if it did.'),
    error: causeSchema
      .nullable()
      .describe(
        'Why it failed, with the code `cutover_cancelled` after Cancel. One that is still `running` with an error is giving the source its writes back. In one that is `done`, why a later step is being tried again.',
      ),
    stillFrozen: z
      .object({ error: causeSchema, sql: z.string().describe('Gives the source its writes back.') })
      .nullable()
      .describe('It failed, and the source could not be made writable yet. Tailrace goes on trying.'),
    thawSql: z.string().nullable().describe('Undoes the freeze, as for going back. Null if there was none.'),
    lateWrites: lateWritesSchema
      .nullable()
      .describe('Writes to the old database after `done`, until an admin acknowledges them.'),
    position: z.string().nullable().describe("Once done, the source's WAL position up to which all was replicated."),
    newDatabase: connectionAddressSchema.describe('Where to point the application, once it is done.'),
    by: actorSchema.nullable(),
    startedAt: z.iso.datetime(),
    endedAt: z.iso.datetime().nullable(),
  })
  .meta({ id: 'Cutover', description: "A move's latest cutover." });
export type Cutover = z.infer<typeof cutoverSchema>;

export const cutoverChecklistSchema = z
  .object({
    refusal: z
      .object({ code: z.string(), message: z.string(), hint: z.string().optional() })
      .nullable()
      .describe('Why a new cutover would be refused now. It waits by itself for copies, lag and index builds.'),
    tableCounts: z.record(z.enum(TABLE_STATES), z.number()),
    caughtUp: z.boolean().nullable(),
    lagMs: z.number().nullable(),
    waitingToSyncBytes: z.number().nullable(),
    verification: verificationSummarySchema.nullable().describe('The last that was completed. It never blocks.'),
    schema: schemaStatusSchema.nullable().describe('Null until the schemas have been compared.'),
    leftBehind: z
      .array(checkSchema)
      .nullable()
      .describe('What the new database will lack. Null while the source cannot be read, and once it is finished.'),
    cutover: cutoverSchema.nullable(),
    observedAt: z.iso.datetime().describe('When the server made this answer.'),
  })
  .meta({ id: 'CutoverChecklist', description: 'How ready a move is for its cutover.' });
export type CutoverChecklist = z.infer<typeof cutoverChecklistSchema>;
