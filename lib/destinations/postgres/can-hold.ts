// Postgres refuses most values that do not fit a column, but it rounds numbers and times, and drops a time zone or the
// keys that JSON repeats, without a word. So a column that Tailrace did not declare is judged by its type beforehand.
import { isDeepStrictEqual } from 'node:util';
import { enumLabels, type ColumnShape } from '@/lib/model/tables/table-shape';

export type TypeOfColumn = Pick<
  ColumnShape,
  'type' | 'userType' | 'typeParts' | 'isEnum' | 'innerTypes' | 'moneyScale'
>;

interface Builtin {
  /** Without its modifier or array brackets. */
  name: string;
  /** The modifier's numbers. None where it has no limit. */
  limits: number[];
  isArray: boolean;
}

const INTEGER_DIGITS: Record<string, number> = { smallint: 5, integer: 10, bigint: 19 };
const FINEST_TIME_DIGITS = 6;
/** The other types whose every value a type takes, given a modifier that is large enough. */
const ALSO_TAKES: Record<string, string[]> = {
  integer: ['smallint'],
  bigint: ['smallint', 'integer'],
  'double precision': ['real', 'smallint', 'integer'],
  'character varying': ['character'],
  'bit varying': ['bit'],
  json: ['jsonb'],
};

function parse(sql: string): Builtin {
  const limits = /\((.*)\)/.exec(sql)?.[1]?.split(',').map(Number) ?? [];
  return { name: sql.replace(/\(.*\)|\[\]$/g, ''), limits, isArray: sql.endsWith('[]') };
}

const isUnboundedText = ({ name, limits }: Builtin): boolean =>
  name === 'text' || (name === 'character varying' && limits.length === 0);

function numericHolds([precision, scale = 0]: number[], { name, limits }: Builtin): boolean {
  if (name !== 'numeric' && !(name in INTEGER_DIGITS)) return false;
  if (precision === undefined) return true;
  const [digits = Infinity, decimals = 0] = name === 'numeric' ? limits : [INTEGER_DIGITS[name]];
  return scale >= decimals && precision - scale >= digits - decimals;
}

function builtinHolds(stored: Builtin, source: Builtin): boolean {
  if (stored.isArray !== source.isArray) return false;
  if (isUnboundedText(stored)) return true;
  if (stored.name === 'numeric') return numericHolds(stored.limits, source);
  if (stored.name === 'timestamp without time zone' && source.name === 'date') return true;
  const isAlike = stored.name === source.name || (stored.name === 'interval' && source.name.startsWith('interval'));
  if (!isAlike && !ALSO_TAKES[stored.name]?.includes(source.name)) return false;
  const unlimited = /^(time|interval)/.test(stored.name) ? FINEST_TIME_DIGITS : Infinity;
  const [has, needs] = [stored.limits[0] ?? unlimited, source.limits[0] ?? unlimited];
  return stored.name === 'bit' ? has === needs : has >= needs;
}

/** An amount that is too large fails loudly, so only the decimals count. */
function holdsMoney(stored: Builtin, isStoredAsMoney: boolean, source: Builtin): boolean {
  const decimalsOf = ({ name, limits }: Builtin): number => (name === 'money' ? 2 : (limits[1] ?? Infinity));
  if (!['money', 'numeric'].includes(stored.name) || stored.isArray !== source.isArray) return false;
  // It comes as "$15.00", which is turned into a number only where it stands alone and goes into a real `numeric`.
  if (source.name === 'money' && stored.name === 'numeric' && (isStoredAsMoney || source.isArray)) return false;
  return decimalsOf(stored) >= decimalsOf(source);
}

/** Whether a column of the type `stored` takes every value of `source`, and gives it back the same. */
export function canHold(stored: TypeOfColumn, source: TypeOfColumn): boolean {
  const [to, from] = [stored.type, source.type];
  if (to.kind === 'other') {
    const labels = new Set(enumLabels(stored));
    const needed = enumLabels({ typeParts: source.typeParts.filter((part) => part.startsWith('label ')) });
    const isAlike =
      stored.isEnum === source.isEnum &&
      (!source.userType || stored.userType?.isArray === source.userType.isArray) &&
      isDeepStrictEqual(stored.innerTypes?.toSorted(), source.innerTypes?.toSorted());
    return from.kind === 'other' && isAlike && needed.every((label) => labels.has(label));
  }
  if (to.kind === 'extension') {
    if (from.kind === 'builtin') return to.name === 'citext' && to.suffix === '' && /^(text|character)/.test(from.sql);
    const fitsSuffix =
      from.kind === 'extension' && [from.suffix, from.suffix.replace(/\(.*\)/, '')].includes(to.suffix);
    return fitsSuffix && from.name === to.name;
  }
  const builtin = parse(to.sql);
  if (isUnboundedText(builtin) && !builtin.isArray) return true;
  if (from.kind !== 'builtin') {
    const [length = 0] = to.sql.startsWith('character varying(') && !builtin.isArray ? builtin.limits : [];
    return source.isEnum && enumLabels(source).every((label) => label.length <= length);
  }
  return from.sql.startsWith('money') || source.moneyScale !== undefined
    ? holdsMoney(builtin, stored.moneyScale !== undefined, parse(from.sql))
    : builtinHolds(builtin, parse(from.sql));
}
