import type { Check } from '../sources/api';

export interface ApiErrorBody {
  error: {
    code: string;
    message: string;
    hint?: string;
    /** With 400: the path of the malformed field, such as `destination.connectionString`. */
    field?: string;
    /** With 422. */
    checks?: Check[];
  };
}
