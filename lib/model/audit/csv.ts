import type { AuditEntry } from './api';

const COLUMNS: Record<string, (entry: AuditEntry) => string | null | undefined> = {
  at: ({ at }) => at,
  actor_kind: ({ actor }) => actor.kind,
  actor_id: ({ actor }) => actor.id,
  actor_name: ({ actor }) => actor.name,
  action: ({ action }) => action,
  subject_id: ({ subject }) => subject?.id,
  subject_name: ({ subject }) => subject?.name,
  message: ({ message }) => message,
  changes: ({ changes }) => JSON.stringify(changes),
  is_confirmed: ({ isConfirmed }) => String(isConfirmed),
};

/** Without the byte-order mark, Excel does not read the file as UTF-8. */
export const CSV_HEADER = `\uFEFF${Object.keys(COLUMNS).join(',')}\r\n`;

/**
 * A spreadsheet runs a cell that begins with one of these signs as a formula, even in quotes, unless an apostrophe comes
 * first. One that splits lines at semicolons, as in much of Europe, begins a cell after each of those too.
 */
const FORMULA_START = /(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g;

function cell(text: string): string {
  return `"${text.replace(FORMULA_START, "$1'").replaceAll('"', '""')}"`;
}

export function csvLine(entry: AuditEntry): string {
  const cells = Object.values(COLUMNS).map((column) => cell(column(entry) ?? ''));
  return `${cells.join(',')}\r\n`;
}
