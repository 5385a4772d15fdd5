import type { ApiError } from '@/lib/client/api-error';

/** The server's refusal, if it is about that field, without the field's name in front. */
export function fieldError(error: ApiError | null, field: string): string | undefined {
  return error?.field === field ? error.message.replace(`${field}: `, '') : undefined;
}
