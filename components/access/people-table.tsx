import { useState, type ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import { RelativeTime } from '@/components/status/time';
import { Tag } from '@/components/ui/badge';
import { Button } from '@/components/ui/button';
import { Cell, HeadCell, Row, Table, TableHead } from '@/components/ui/table';
import { signPersonOut } from '@/lib/client/access';
import type { Person } from '@/lib/model/access/api';
import { ROLE_LABELS } from '@/lib/model/access/roles';
import { formatCountOf } from '@/lib/model/format';
import { ActorName } from './actor-name';

function SignOutDialog({ person, onClose }: { person: Person; onClose: () => void }): ReactNode {
  return (
    <ActionDialog
      size="sm"
      verb="Sign out"
      done="Signed out"
      subject={person.name}
      request={() => signPersonOut(person.id)}
      onClose={onClose}
    >
      <p className="text-muted">
        {person.isCurrent
          ? 'This signs you out of every browser at once, including this one.'
          : 'This signs them out of every browser at once. They can sign in again unless you also remove their role at the provider. Tokens and support links that they made go on working.'}
      </p>
    </ActionDialog>
  );
}

function roleLabel({ role }: Person): string {
  return role ? ROLE_LABELS[role].label : 'No role';
}

function sessionsLabel({ sessionCount }: Person): string {
  return sessionCount > 0 ? formatCountOf(sessionCount, 'session') : 'Signed out';
}

export function PeopleTable({ people }: { people: Person[] }): ReactNode {
  const [chosen, setChosen] = useState<Person | null>(null);
  return (
    <>
      <Table label="People">
        <TableHead>
          <HeadCell>Person</HeadCell>
          <HeadCell className="max-sm:hidden">Role</HeadCell>
          <HeadCell>Last seen</HeadCell>
          <HeadCell>
            <span className="sr-only">Actions</span>
          </HeadCell>
        </TableHead>
        <tbody>
          {people.map((person) => (
            <Row key={person.id}>
              <Cell className="w-full max-w-0">
                <div className="flex items-center gap-2">
                  <ActorName
                    actor={{ kind: 'person', id: person.id, name: person.name }}
                    className="flex-wrap gap-y-0 [&>bdi]:font-medium"
                  />
                  {person.isCurrent && <Tag>You</Tag>}
                </div>
                <div className="text-faint text-xs leading-5 wrap-anywhere sm:truncate">
                  <span className="sm:hidden">{roleLabel(person)} · </span>
                  <span title={`${person.subject} at ${person.issuer}`}>
                    {person.email ?? <span className="font-mono">{person.subject}</span>}
                  </span>{' '}
                  · <span className="whitespace-nowrap">{sessionsLabel(person)}</span>
                </div>
              </Cell>
              <Cell className="pr-10 whitespace-nowrap max-sm:hidden">{roleLabel(person)}</Cell>
              <Cell className="sm:min-w-32">{person.isCurrent ? 'Now' : <RelativeTime at={person.lastSeenAt} />}</Cell>
              <Cell className="text-right max-sm:pl-0">
                <Button
                  size="sm"
                  aria-label={`Sign out ${person.name}`}
                  disabledReason={person.sessionCount === 0 ? 'They are not signed in.' : null}
                  onClick={() => setChosen(person)}
                >
                  Sign out
                </Button>
              </Cell>
            </Row>
          ))}
        </tbody>
      </Table>
      {chosen && <SignOutDialog person={chosen} onClose={() => setChosen(null)} />}
    </>
  );
}
