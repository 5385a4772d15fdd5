import type { z } from 'zod';
import { ControlError, malformed } from '@/lib/control/control-error';

function tooLarge(maxMb: number): ControlError {
  return new ControlError(413, { code: 'too_large', message: `A request's body can be at most ${maxMb} MB.` });
}

/** Postgres can store neither a zero byte nor half a surrogate pair. */
function refuseUnstorable<Value>(field: string, value: Value): Value {
  if (typeof value === 'string' && /[\0\p{Surrogate}]/u.test(value))
    throw malformed(field, `${field}: This is not valid text.`);
  return value;
}

function validate<Output>(schema: z.ZodType<Output>, input: unknown): Output {
  const result = schema.safeParse(input, {
    error: (issue) => (issue.input === undefined ? 'This is required.' : undefined),
  });
  if (result.success) return result.data;
  const [issue] = result.error.issues;
  const unknownKey = issue?.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [];
  const field = [...(issue?.path ?? []), ...unknownKey].join('.').slice(0, 200);
  const message = unknownKey.length > 0 ? 'There is no such field.' : (issue?.message ?? 'This is not valid.');
  throw malformed(field || undefined, `${field || 'The body'}: ${message}`);
}

async function readText({ headers, body }: Request, maxMb: number): Promise<string> {
  const maxBytes = maxMb * 1024 ** 2;
  if (Number(headers.get('content-length')) > maxBytes) throw tooLarge(maxMb);
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    if ((bytes += chunk.length) > maxBytes) throw tooLarge(maxMb);
    chunks.push(chunk);
  }
  return new TextDecoder().decode(Buffer.concat(chunks));
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text.trim() || '{}', refuseUnstorable);
  } catch (error) {
    // The parser's own message quotes the text, which may hold a password.
    throw error instanceof ControlError ? error : malformed(undefined, 'The body is not valid JSON.');
  }
}

/** No body counts as an empty object. */
export async function readBody<Output>(request: Request, schema: z.ZodType<Output>, maxMb = 1): Promise<Output> {
  return validate(schema, parseJson(await readText(request, maxMb)));
}

/** A parameter left empty counts as absent. */
export function readQuery<Output>(request: Request, schema: z.ZodType<Output>): Output {
  const given = [...new URL(request.url).searchParams].filter(([name, value]) => refuseUnstorable(name, value) !== '');
  const values = new Map<string, string>();
  for (const [name, value] of given) {
    if ((values.get(name) ?? value) !== value) throw malformed(name, `${name.slice(0, 200)}: This is given twice.`);
    values.set(name, value);
  }
  return validate(schema, Object.fromEntries(values));
}
