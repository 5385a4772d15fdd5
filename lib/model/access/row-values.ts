// Databases quote rows in their errors, as in "Failing row contains (7, ada@example.com)", and Verify data gives the
// keys of rows that differ. Both need the operator role. Every route's answer and every page's data passes through
// `visibleTo`, which goes by the names of fields, so a new route or page is covered without being listed anywhere.
import { hasRole, type RoleHolder } from './roles';

export const DETAILS_WITHHELD = 'The details need the operator role.';

const ERROR_FIELD = /error$/i;
/** Why a URL could not be called, or a slot dropped. Neither reads or writes a row. */
const ROWLESS_ERROR_FIELD = 'lastError';

type Fields = Record<string, unknown>;

export function mayReadRowValues(reader: RoleHolder | null): boolean {
  return reader !== null && hasRole(reader, 'operator');
}

function isFields(value: unknown): value is Fields {
  return typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

/** A summary is in Tailrace's own words. Where there is none, no part of the text is known to be safe. */
function summaryOnly(text: string, summary: unknown): string {
  if (typeof summary !== 'string') return DETAILS_WITHHELD;
  return text === summary ? text : `${summary} ${DETAILS_WITHHELD}`;
}

function fieldWithoutRowValues(name: string, value: unknown, siblings: Fields): unknown {
  // Their keys are the names of users' schemas and columns, one of which may well be `error`.
  if (name === 'rules') return value;
  if (name === 'examples' && Array.isArray(value)) return [];
  // Of a difference between a move's schemas. A definition can hold values too, as in a default or a function's body.
  if ((name === 'detail' || name === 'sql') && 'object' in siblings) return undefined;
  if (name === 'rowFilter' && typeof value === 'string') return DETAILS_WITHHELD;
  if (name === 'message' && typeof value === 'string' && 'summary' in siblings) {
    return summaryOnly(value, siblings.summary);
  }
  if (ERROR_FIELD.test(name) && name !== ROWLESS_ERROR_FIELD) {
    if (typeof value === 'string') return summaryOnly(value, siblings[`${name}_summary`]);
    // Another tool's error, whose hint is no more ours than its message is.
    if (isFields(value) && typeof value.message === 'string' && !('summary' in value)) {
      return { ...value, message: DETAILS_WITHHELD, hint: null };
    }
  }
  return withoutRowValues(value);
}

function withoutRowValues(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutRowValues);
  if (!isFields(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, field]) => [name, fieldWithoutRowValues(name, field, value)]),
  );
}

/** The answer as this reader may have it. The one given is left unchanged, as other readers may share it. */
export function visibleTo<Answer>(reader: RoleHolder | null, answer: Answer): Answer {
  return mayReadRowValues(reader) ? answer : (withoutRowValues(answer) as Answer);
}
