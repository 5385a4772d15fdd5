import { z } from 'zod';
import { openRoute } from '@/app/api/handler';
import { configJsonSchema } from '@/lib/model/config/json-schema';

/** An editor fetches it with no token. It is the same for every installation of a version. */
export const GET = openRoute(
  { summary: 'Read the JSON Schema of configuration files', audit: 'changes nothing', answer: z.unknown() },
  () => Promise.resolve(configJsonSchema()),
);
