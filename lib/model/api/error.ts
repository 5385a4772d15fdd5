import { z } from 'zod';
import { checkSchema } from '../sources/api';

export const errorSchema = z
  .object({
    error: z.object({
      code: z.string(),
      message: z.string(),
      hint: z.string().optional(),
      field: z.string().optional().describe('With 400: the path of the malformed field.'),
      checks: z.array(checkSchema).optional().describe('With 422.'),
    }),
  })
  .meta({ id: 'Error' });
export type ApiErrorBody = z.infer<typeof errorSchema>;
