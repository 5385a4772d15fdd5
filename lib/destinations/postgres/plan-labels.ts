// Postgres can add a label to an enum and rename one, and can neither remove nor reorder them. So these two steps are
// all that it takes to follow the source, and a step that has been taken already is left out.
import type { Labels } from '@/lib/model/tables/user-types';
import { quoteLiteral } from '@/lib/postgres/identifiers';

export interface LabelQuestion {
  /** The destination's labels, in order. */
  stored: string[];
  /** The source's, as they were when the destination's last agreed with them. */
  former: Labels;
  /** The source's, in order. */
  wanted: Labels;
  mayAdd: (oid: number, text: string) => boolean;
}

function comeInOrder(labels: string[], stored: string[]): boolean {
  const places = labels.map((label) => stored.indexOf(label));
  return places.every((place, index) => place > (places[index - 1] ?? -1));
}

function findRenames({ stored, former, wanted }: LabelQuestion): Map<string, string> {
  const pairs = [...wanted].flatMap(([oid, is]) => {
    const was = former.get(oid);
    return was === undefined ? [] : [[was, is] as const];
  });
  // Labels that traded their names are all there both before and after, so only their order tells which it is.
  const hasAll = [...wanted.values()].every((label) => stored.includes(label));
  const isDue =
    comeInOrder(
      pairs.map(([was]) => was),
      stored,
    ) && !comeInOrder([...wanted.values()], stored);
  if (hasAll && !isDue) return new Map();
  const renames = new Map(pairs.filter(([was, is]) => was !== is && stored.includes(was)));
  for (;;) {
    const blocked = [...renames].find(([, is]) => stored.includes(is) && !renames.has(is));
    if (!blocked) return renames;
    renames.delete(blocked[0]);
  }
}

/** What has to follow ALTER TYPE and the enum's name, in order. */
export function planLabels(question: LabelQuestion): string[] {
  const { stored, wanted, mayAdd } = question;
  const renames = findRenames(question);
  const rename = (was: string, is: string): string => `rename value ${quoteLiteral(was)} to ${quoteLiteral(is)}`;
  const spare = (was: string): string => `_tailrace_renamed_${stored.indexOf(was)}`;
  // By way of spare names, where one label takes another's.
  const steps = [...renames.values()].some((is) => stored.includes(is))
    ? [
        ...[...renames].map(([was]) => rename(was, spare(was))),
        ...[...renames].map(([was, is]) => rename(spare(was), is)),
      ]
    : [...renames].map(([was, is]) => rename(was, is));

  const present = new Set(stored.map((label) => renames.get(label) ?? label));
  const first = [...wanted.values()].find((label) => present.has(label));
  let place = first === undefined ? '' : ` before ${quoteLiteral(first)}`;
  for (const [oid, label] of wanted) {
    if (!present.has(label) && !mayAdd(oid, label)) continue;
    if (!present.has(label)) steps.push(`add value ${quoteLiteral(label)}${place}`);
    place = ` after ${quoteLiteral(label)}`;
  }
  return steps;
}
