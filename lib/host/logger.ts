import { pino } from 'pino';

/** Database errors carry the failing query's parameters and rows in further fields, which must not be logged. */
function describeError(error: unknown): object {
  if (!(error instanceof Error)) return { message: String(error) };
  // Drizzle puts the parameters in its own message, and the real error in `cause`.
  if ('params' in error && error.cause) return describeError(error.cause);
  return { message: error.message, code: 'code' in error ? error.code : undefined, stack: error.stack };
}

/** Tailrace's own troubles, as JSON lines on standard error. Pass an error as `{ err }`. */
export const logger = pino(
  {
    base: { pid: process.pid },
    timestamp: pino.stdTimeFunctions.isoTime,
    formatters: { level: (level) => ({ level }) },
    serializers: { err: describeError },
  },
  process.stderr,
);
