import type { FieldChange } from './api';
import { AUDIT_LIMITS } from './limits';

export const HIDDEN = '(hidden)';

/** A second guard, for a secret that its use case did not mark. A URL's secret lies in what is not its origin. */
function looksSecret(name: string, value: unknown): boolean {
  if (typeof value !== 'string') return false;
  if (/url$/i.test(name)) return !URL.canParse(value) || new URL(value).origin !== value;
  return /(password|secret|token|key)$/i.test(name);
}

/** The value is private, so that one which strays into a list or a log is written as `{}`. */
export class Secret {
  readonly #value: unknown;

  constructor(value: unknown) {
    this.#value = value;
  }

  equals(other: unknown): boolean {
    return other instanceof Secret && JSON.stringify(this.#value) === JSON.stringify(other.#value);
  }
}

/** Marks a value that is compared and never stored. Pass the plain text: one secret encrypts differently each time. */
export function secret(value: unknown): Secret | null {
  return (value ?? '') === '' ? null : new Secret(value);
}

function isFields(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

function flatten(fields: object, prefix = ''): [string, unknown][] {
  return Object.entries(fields).flatMap(([name, value]: [string, unknown]): [string, unknown][] => {
    if (isFields(value)) return flatten(value, `${prefix}${name}.`);
    return [[prefix + name, looksSecret(name, value) ? secret(value) : value]];
  });
}

function abridged(value: unknown): unknown {
  const { itemsPerList } = AUDIT_LIMITS;
  if (!Array.isArray(value) || value.length <= itemsPerList) return value;
  return [...(value as unknown[]).slice(0, itemsPerList), `and ${value.length - itemsPerList} more`];
}

/** The fields that differ. Objects are compared field by field, and lists as a whole. */
export function fieldChanges(before: object = {}, after: object = {}): FieldChange[] {
  const [earlier, later] = [new Map(flatten(before)), new Map(flatten(after))];
  return [...new Set([...later.keys(), ...earlier.keys()])].flatMap((field): FieldChange[] => {
    const [was, is] = [earlier.get(field) ?? null, later.get(field) ?? null];
    if (was instanceof Secret || is instanceof Secret) {
      if (was instanceof Secret && was.equals(is)) return [];
      return [{ field, before: was === null ? null : HIDDEN, after: is === null ? null : HIDDEN, isSecret: true }];
    }
    return JSON.stringify(was) === JSON.stringify(is)
      ? []
      : [{ field, before: abridged(was), after: abridged(is), isSecret: false }];
  });
}
