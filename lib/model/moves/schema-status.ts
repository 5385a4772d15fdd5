import { z } from 'zod';

/** A schema can differ in thousands of objects at first. The counts cover them all. */
export const MOST_DIFFERENCES_LISTED = 200;

/** In the order in which they are listed. */
export const DIFFERENCE_STATES = ['blocked', 'building', 'waiting', 'at_cutover', 'extra'] as const;
export type DifferenceState = (typeof DIFFERENCE_STATES)[number];

export const schemaDifferenceSchema = z
  .object({
    object: z.string().describe('Its kind and name, such as "index public.orders_day_idx".'),
    state: z
      .enum(DIFFERENCE_STATES)
      .describe(
        '`blocked` needs the operator, and keeps the cutover from beginning. `building` is being made now, `waiting` will be by itself, and `at_cutover` is left until then. `extra` is only at the destination, and does no harm.',
      ),
    summary: z.string().describe("What differs, in Tailrace's own words, with no row values."),
    detail: z.string().optional().describe("The destination's error, which may quote rows. Not for viewers."),
    sql: z.string().optional().describe('What to run at the destination to cure it. Not for viewers.'),
  })
  .meta({ id: 'SchemaDifference' });
export type SchemaDifference = z.infer<typeof schemaDifferenceSchema>;

export const schemaStatusSchema = z
  .object({
    comparedAt: z.iso.datetime(),
    objectCount: z.number().describe('How many objects the source has.'),
    counts: z.record(z.enum(DIFFERENCE_STATES), z.number()),
    differences: z.array(schemaDifferenceSchema).describe(`The first ${String(MOST_DIFFERENCES_LISTED)}, worst first.`),
  })
  .meta({ id: 'SchemaStatus', description: "How a move's two schemas compare." });
export type SchemaStatus = z.infer<typeof schemaStatusSchema>;
