import { z } from 'zod';

export const PURPOSES = ['report', 'move'] as const;

export const purposeSchema = z
  .enum(PURPOSES)
  .describe(
    '`report` keeps a copy for people to read. `move` makes a whole database, schema included, for the application to switch to.',
  );
export type Purpose = z.infer<typeof purposeSchema>;
