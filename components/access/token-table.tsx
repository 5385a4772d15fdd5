import { useState, type ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import { useClock } from '@/components/status/clock';
import { RelativeTime } from '@/components/status/time';
import { Badge, Tag } from '@/components/ui/badge';
import { Button } from '@/components/ui/button';
import { Cell, HeadCell, Row, Table, TableHead } from '@/components/ui/table';
import { confirmToken, revokeToken } from '@/lib/client/access';
import { whyIrrevocable, type Token } from '@/lib/model/access/api';
import { ROLE_LABELS } from '@/lib/model/access/roles';
import { ActorName, CreatorName } from './actor-name';

function LastUse({ token: { isCurrent, lastUsedAt, needsConfirmation } }: { token: Token }): ReactNode {
  if (needsConfirmation) return <Badge tone="warning">Disabled</Badge>;
  if (isCurrent) return 'Now';
  return lastUsedAt ? <RelativeTime at={lastUsedAt} /> : <span className="text-faint">Never</span>;
}

function Expiry({ at, lead }: { at: string | null; lead?: string }): ReactNode {
  const { nowMs } = useClock();
  if (at === null) return <span className="text-faint">Never</span>;
  return Date.parse(at) > nowMs ? (
    <>
      {lead}
      <RelativeTime future at={at} />
    </>
  ) : (
    <Badge tone="warning">Expired</Badge>
  );
}

function RevokeDialog({ token, onClose }: { token: Token; onClose: () => void }): ReactNode {
  return (
    <ActionDialog
      danger
      size="sm"
      verb="Revoke token"
      done="Revoked token"
      subject={token.name}
      request={() => revokeToken(token.id)}
      onClose={onClose}
    >
      <p className="text-muted">
        It stops working at once, and every browser that signed in with it is signed out. Tokens and support links that
        were made with it go on working.
      </p>
    </ActionDialog>
  );
}

function ConfirmTokenDialog({ token, onClose }: { token: Token; onClose: () => void }): ReactNode {
  return (
    <ActionDialog
      size="sm"
      verb="Confirm token"
      done="Confirmed token"
      subject={token.name}
      request={() => confirmToken(token.id)}
      onClose={onClose}
    >
      <p className="text-muted">
        It works again at once, with the {token.role} role. If it was revoked after the backup was made, revoke it again
        instead.
      </p>
    </ActionDialog>
  );
}

export function TokenTable({ tokens }: { tokens: Token[] }): ReactNode {
  const [revoked, setRevoked] = useState<Token | null>(null);
  const [confirmed, setConfirmed] = useState<Token | null>(null);
  return (
    <>
      <Table label="Tokens">
        <TableHead>
          <HeadCell>Token</HeadCell>
          <HeadCell className="max-sm:hidden">Role</HeadCell>
          <HeadCell className="max-sm:hidden">Expires</HeadCell>
          <HeadCell>Last used</HeadCell>
          <HeadCell>
            <span className="sr-only">Actions</span>
          </HeadCell>
        </TableHead>
        <tbody>
          {tokens.map((token) => (
            <Row key={token.id}>
              <Cell className="w-full max-w-0">
                <div className="flex items-center gap-2">
                  <ActorName
                    actor={{ kind: 'token', id: token.id, name: token.name }}
                    className="flex-wrap gap-y-0 [&>bdi]:font-medium"
                  />
                  {token.isCurrent && <Tag>You</Tag>}
                </div>
                <div className="text-faint text-xs leading-5 wrap-anywhere">
                  <span className="sm:hidden">{ROLE_LABELS[token.role].label} · </span>
                  {token.createdBy === null ? (
                    'The first token'
                  ) : (
                    <>
                      Created <RelativeTime at={token.createdAt} /> by{' '}
                      <CreatorName creator={token.creator} createdBy={token.createdBy} />
                    </>
                  )}
                </div>
                {token.expiresAt && (
                  <div className="text-faint text-xs leading-5 sm:hidden">
                    <Expiry at={token.expiresAt} lead="Expires " />
                  </div>
                )}
              </Cell>
              <Cell className="pr-10 max-sm:hidden">{ROLE_LABELS[token.role].label}</Cell>
              <Cell className="min-w-28 max-sm:hidden">
                <Expiry at={token.expiresAt} />
              </Cell>
              <Cell className="sm:min-w-32">
                <LastUse token={token} />
              </Cell>
              <Cell className="max-sm:pl-0">
                <div className="flex items-end justify-end gap-2 max-sm:flex-col">
                  {token.needsConfirmation && (
                    <Button size="sm" aria-label={`Confirm ${token.name}`} onClick={() => setConfirmed(token)}>
                      Confirm
                    </Button>
                  )}
                  <Button
                    size="sm"
                    aria-label={`Revoke ${token.name}`}
                    disabledReason={whyIrrevocable(token)}
                    onClick={() => setRevoked(token)}
                  >
                    Revoke
                  </Button>
                </div>
              </Cell>
            </Row>
          ))}
        </tbody>
      </Table>
      {confirmed && <ConfirmTokenDialog token={confirmed} onClose={() => setConfirmed(null)} />}
      {revoked && <RevokeDialog token={revoked} onClose={() => setRevoked(null)} />}
    </>
  );
}
