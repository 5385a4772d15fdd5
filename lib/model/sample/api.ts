import { z } from 'zod';

export const SAMPLE_TROUBLES = ['write_burst', 'rejected_table', 'destination_outage', 'lost_slot'] as const;
export type SampleTrouble = (typeof SAMPLE_TROUBLES)[number];

export const sampleSchema = z
  .object({
    state: z.enum(['absent', 'creating', 'ready', 'removing', 'failed']),
    progress: z.string().nullable().describe('What is being done now, while creating or removing.'),
    error: z.string().nullable(),
    pipelineId: z.string().nullable(),
    troubles: z
      .record(z.enum(SAMPLE_TROUBLES), z.object({ wanted: z.boolean(), active: z.boolean() }))
      .describe('`wanted` is the switch; `active` follows once the runner has carried it out.'),
  })
  .meta({ id: 'Sample' });
export type Sample = z.infer<typeof sampleSchema>;
