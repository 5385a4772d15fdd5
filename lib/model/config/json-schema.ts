import { z } from 'zod';
import { configSchema } from './document';

export const JSON_SCHEMA_PATH = '/api/v1/config/schema';

const VARIABLE = { $ref: '#/definitions/variable' };

/** An editor sees a file before its variables are filled in, so each single value may also be a variable. */
function allowingVariables(_key: string, value: unknown): unknown {
  const { properties } = (value ?? {}) as { properties?: Record<string, z.core.JSONSchema.BaseSchema> };
  if (!properties) return value;
  const widened = Object.entries(properties).map(([name, field]): [string, object] => {
    // A constant tells the kinds of a union apart, and an editor needs it to offer the right fields.
    const isExempt = field.type === 'object' || field.type === 'array' || field.oneOf !== undefined || 'const' in field;
    return [name, isExempt ? field : { description: field.description, anyOf: [field, VARIABLE] }];
  });
  return { ...(value as object), properties: Object.fromEntries(widened) };
}

export function configJsonSchema(): object {
  const exact = z.toJSONSchema(configSchema, { io: 'input', target: 'draft-7' });
  const schema = JSON.parse(JSON.stringify(exact), allowingVariables) as { definitions?: object };
  return {
    title: 'Tailrace configuration',
    ...schema,
    definitions: { ...schema.definitions, variable: { type: 'string', pattern: '\\$\\{[A-Za-z_]\\w*\\}' } },
  };
}
