import type { Mask } from './rules';

const anyOf = (...phrases: string[]): RegExp => new RegExp(`(^|_)(${phrases.join('|')})(e?s)?(_|$)`);

/** The first that matches wins. What people join or count by is hashed, and what nobody should read is left out. */
const SUGGESTIONS: [RegExp, Mask][] = [
  [anyOf('password', 'passwd', 'pwd', 'secret', 'token', '(api|private)_?key', 'cvv', 'cvc'), 'null'],
  [anyOf('birth_?(date|day)', 'date_of_birth', 'dob', '(credit_)?card_(number|no)', 'credit_card'), 'null'],
  [anyOf('e_?mail', 'phone', 'telephone', 'mobile', 'ip', 'ssn', 'social_security', 'passport', 'iban'), 'hash'],
  [anyOf('(tax|national)_(id|number)', 'account_number', 'licen[cs]e_number'), 'hash'],
  [anyOf('(first|last|full|middle|given|family|maiden)_?name', 'surname'), 'redact'],
  [anyOf('address', 'street', 'post(al)?_?code', 'zip'), 'redact'],
];

/** As in `email_verified_at` or `address_id`, which tell of such a value and do not hold it. */
const ABOUT_A_VALUE =
  /^(is|has)_|_(at|on|count|type|kind|status|verified|confirmed|enabled|used)$|(?<!tax|national)_id$|(in|out)put_tokens$/;

/** A guess from the column's name alone. A key can only be hashed. */
export function suggestMask(column: string, isKey: boolean): Mask | null {
  const words = column
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .replace(/[^a-z]+/g, '_');
  const mask = ABOUT_A_VALUE.test(words) ? undefined : SUGGESTIONS.find(([pattern]) => pattern.test(words))?.[1];
  if (!mask) return null;
  return isKey ? 'hash' : mask;
}
