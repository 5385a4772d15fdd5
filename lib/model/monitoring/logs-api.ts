import { z } from 'zod';
import { ASKED_BY } from '../access/actor';
import { causeSchema } from '../failure';
import { LOG_LEVELS } from '../states';
import { tableNameSchema } from '../tables/table-name';

export const logEntrySchema = z
  .object({
    id: z.number(),
    pipelineId: z.string(),
    pipelineName: z.string(),
    table: tableNameSchema.nullable(),
    level: z.enum(LOG_LEVELS),
    code: z.string(),
    ...causeSchema.pick({ summary: true, message: true }).shape,
    hint: z.string().nullable(),
    count: z.number().describe('Repeats fold into one entry, from `firstAt` to `at`.'),
    firstAt: z.iso.datetime(),
    at: z.iso.datetime(),
  })
  .meta({ id: 'LogEntry' });
export type LogEntry = z.infer<typeof logEntrySchema>;

export const activityEntrySchema = z
  .object({
    id: z.number(),
    at: z.iso.datetime(),
    ...ASKED_BY,
    kind: z.string(),
    message: z.string(),
    tables: z.array(tableNameSchema).describe('Those that the message names and the pipeline still has.'),
  })
  .meta({ id: 'ActivityEntry' });
export type ActivityEntry = z.infer<typeof activityEntrySchema>;

/** Newest first. */
export interface Page<Entry> {
  entries: Entry[];
  nextCursor: string | null;
}

export function pageSchema<Entry>(entry: z.ZodType<Entry>): z.ZodType<Page<Entry>> {
  const nextCursor = z.string().nullable().describe('Pass as `cursor` for older entries; null at the end.');
  return z.object({ entries: z.array(entry), nextCursor });
}
