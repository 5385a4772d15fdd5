import type { Check } from '@/lib/model/sources/api';
import { listNames } from '@/lib/model/tables/table-list';
import type { SourceFacts } from './facts';

const ON_SOURCE = 'Run this on the source as an administrator.';

function checkSequences({ role, unreadableSequences }: SourceFacts): Check | false {
  const schemas = [...new Set(unreadableSequences.map(({ schema }) => schema))].join(', ');
  return (
    unreadableSequences.length > 0 && {
      code: 'move_sequences_unreadable',
      severity: 'blocking',
      message: `The cutover copies the value of every sequence, and the role ${role} may not read ${listNames(unreadableSequences.map(({ name }) => name))}.`,
      fix: ON_SOURCE,
      sql: `grant usage on schema ${schemas} to ${role};\ngrant select on all sequences in schema ${schemas} to ${role};`,
    }
  );
}

function checkFreeze({ role, database, owner, mayEndSessions }: SourceFacts): Check | false {
  // Membership of a superuser would be far more than a freeze needs.
  const ownership = owner.isSuperuser
    ? `alter database ${database} owner to ${role};`
    : `grant ${owner.name} to ${role};`;
  const lacks = [
    ...(owner.isMine ? [] : [{ what: 'make the database read-only', sql: ownership }]),
    ...(mayEndSessions ? [] : [{ what: "end other roles' sessions", sql: `grant pg_signal_backend to ${role};` }]),
  ];
  return (
    lacks.length > 0 && {
      code: 'move_cannot_freeze',
      severity: 'warning',
      message: `The source's role ${role} may not ${lacks.map(({ what }) => what).join(' or ')}, so the cutover cannot stop the writes for you.`,
      fix: "Stop the writers yourself at the cutover, or run this on the source as an administrator. Only a superuser can end a superuser's session.",
      sql: lacks.map(({ sql }) => sql).join('\n'),
    }
  );
}

function checkWritableRoles({ database, writableRoles }: SourceFacts): Check | false {
  return (
    writableRoles.length > 0 && {
      code: 'move_freeze_overridden',
      severity: 'warning',
      message: `The setting default_transaction_read_only is off for ${listNames([...new Set(writableRoles.map(({ name }) => name))])}, whose writes would go on when the database is made read-only, and fail the cutover.`,
      fix: ON_SOURCE,
      sql: writableRoles
        .map(({ name, isForDatabase }) => (isForDatabase ? `${name} in database ${database}` : name))
        .map((target) => `alter role ${target} reset default_transaction_read_only;`)
        .join('\n'),
    }
  );
}

/** What the cutover will need of the source. */
export function checkSource(source: SourceFacts): Check[] {
  return [checkSequences(source), checkFreeze(source), checkWritableRoles(source)].filter((check) => check !== false);
}
