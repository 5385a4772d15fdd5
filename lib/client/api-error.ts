import type { ApiErrorBody } from '@/lib/model/api/error';
import type { Check } from '@/lib/model/sources/api';

/** Every way in which a request can fail, in one shape. */
export class ApiError extends Error {
  /** Zero when no answer came. */
  readonly status: number;
  readonly code: string;
  readonly hint: string | undefined;
  readonly field: string | undefined;
  readonly checks: Check[];

  constructor(status: number, { code, message, hint, field, checks = [] }: ApiErrorBody['error']) {
    super(message);
    this.status = status;
    this.code = code;
    this.hint = hint;
    this.field = field;
    this.checks = checks;
  }
}

declare module '@tanstack/react-query' {
  interface Register {
    defaultError: ApiError;
  }
}

/** The server's refusal, if it is about that field, without the field's name in front. */
export function fieldError(error: ApiError | null, field: string): string | undefined {
  return error?.field === field ? error.message.replace(`${field}: `, '') : undefined;
}
