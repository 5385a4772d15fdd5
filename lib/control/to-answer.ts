import type { z } from 'zod';

type WithDates<Answer> = { [Name in keyof Answer]: Answer[Name] | (string extends Answer[Name] ? Date : never) };

/** Takes from a stored row just the fields that an answer's schema lists, so its hashes and secrets stay behind. */
export function toAnswer<Schema extends z.ZodObject>(
  schema: Schema,
  row: WithDates<z.output<Schema>>,
): z.output<Schema> {
  const fields = Object.keys(schema.shape).map((name) => {
    const value: unknown = row[name as keyof typeof row];
    return [name, value instanceof Date ? value.toISOString() : value];
  });
  return Object.fromEntries(fields) as z.output<Schema>;
}
