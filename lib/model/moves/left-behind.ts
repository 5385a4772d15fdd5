import type { Check } from '../sources/api';

/** Whether a check names something on the source that a move does not bring to the new database. */
export function isLeftBehind({ code }: Pick<Check, 'code'>): boolean {
  return code.startsWith('left_behind_');
}
