import { z } from 'zod';

/** It holds no definition, since a partial index's condition may quote row values. */
export const tableIndexSchema = z
  .object({
    name: z.string().describe('On the source.'),
    method: z.string(),
    columns: z.array(z.string()).describe('Those that its key, its expressions or its condition use.'),
    state: z.enum(['waiting', 'building', 'built', 'covered', 'left_out']),
    destinationName: z.string().optional().describe('Of the index that was built for it, or that covers it.'),
    reason: z.string().optional().describe('Why it is left out.'),
  })
  .meta({ id: 'TableIndex', description: 'An index of the source, and what has become of it at the destination.' });
export type TableIndex = z.infer<typeof tableIndexSchema>;
