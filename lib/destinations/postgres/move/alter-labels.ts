import { quoteLiteral } from '@/lib/postgres/identifiers';

/** Postgres can add a label anywhere and rename one, but neither remove nor move one. Undefined where that would be needed. */
export function alterLabelsSql(type: string, present: string[], wanted: string[]): string | undefined {
  const alter = (action: string): string => `alter type ${type} ${action};`;
  const gone = present.filter((label) => !wanted.includes(label));
  // A renamed label is the one new label that stands between the same neighbours as a label that is gone.
  const renames = gone.flatMap((label) => {
    const to = wanted[present.indexOf(label)];
    return wanted.length === present.length && to !== undefined && !present.includes(to)
      ? alter(`rename value ${quoteLiteral(label)} to ${quoteLiteral(to)}`)
      : [];
  });
  if (gone.length > 0) return renames.length === gone.length ? renames.join('\n') : undefined;
  if (wanted.filter((label) => present.includes(label)).some((label, index) => label !== present[index]))
    return undefined;
  return wanted
    .flatMap((label, index) => {
      const next = wanted.slice(index + 1).find((later) => present.includes(later));
      const place = next === undefined ? '' : ` before ${quoteLiteral(next)}`;
      return present.includes(label) ? [] : alter(`add value if not exists ${quoteLiteral(label)}${place}`);
    })
    .join('\n');
}
