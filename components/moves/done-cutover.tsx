import type { ReactNode } from 'react';
import { RelativeTime } from '@/components/status/time';
import { Card, CardBody, CardHeader } from '@/components/ui/card';
import { Code, CodeBlock } from '@/components/ui/code';
import { Disclosure } from '@/components/ui/details';
import { formatDuration } from '@/lib/model/format';
import type { Cutover } from '@/lib/model/moves/api';
import { STEPS_BEFORE_DONE } from '@/lib/model/moves/cutover';
import { connectionUrl } from './connection-url';
import { CutoverHeading } from './cutover-heading';
import { CutoverSteps } from './cutover-steps';

function OldDatabase({ cutover: { frozenAt, thawSql, lateWrites } }: { cutover: Cutover }): ReactNode {
  return (
    <Card>
      <CardHeader title="The old database" />
      <CardBody className="text-muted space-y-2">
        {lateWrites && (
          <p className="text-danger font-medium">
            A write to it was noticed <RelativeTime at={lateWrites.noticedAt} />, and is not in the new database.
          </p>
        )}
        <p>
          {frozenAt
            ? 'Tailrace made it read-only. In Postgres that is only a default, which a session or a role can override.'
            : 'It was never frozen, so a client that still points at it can write to it.'}{' '}
          For as long as you keep this pipeline, Tailrace watches it, and a write raises a critical finding.
        </p>
      </CardBody>
      <Disclosure summary="How to go back" className="border-t px-4 py-2.5">
        <div className="text-muted space-y-2 pb-1.5">
          <p>
            <span className="text-foreground font-medium">If nothing was written to the new database,</span> the old one
            is still complete.{' '}
            {thawSql
              ? 'Run this there, have your clients connect to it again, and delete this pipeline.'
              : 'Point the application at it again, and delete this pipeline.'}
          </p>
          {thawSql && <CodeBlock code={thawSql} copyLabel="Copy SQL" />}
          <p>
            <span className="text-foreground font-medium">Otherwise,</span> going back to it loses those writes. To keep
            them, move the new database to an empty one on the old server. That is refused where the old server runs an
            earlier major version.
          </p>
        </div>
      </Disclosure>
    </Card>
  );
}

export function DoneCutover({ cutover }: { cutover: Cutover }): ReactNode {
  const { steps, writesPausedMs, newDatabase, position, error } = cutover;
  const [before, after] = [steps.slice(0, STEPS_BEFORE_DONE.length), steps.slice(STEPS_BEFORE_DONE.length)];
  return (
    <div className="grid items-start gap-4 @4xl:grid-cols-2">
      <div className="grid grid-cols-1 gap-4">
        <Card>
          <CutoverHeading
            cutover={cutover}
            title={
              writesPausedMs === null
                ? 'The database has moved'
                : `Moved, with writes paused for ${formatDuration(writesPausedMs)}`
            }
          />
          <CardBody className="space-y-2">
            <h4 className="font-medium">Point the application at the new database</h4>
            <CodeBlock code={connectionUrl(newDatabase)} copyLabel="Copy address" />
            <p className="text-faint text-xs leading-4.5">
              This is the address by which Tailrace reaches it. Add the application’s own user and password.
              {position && (
                <>
                  {' '}
                  Replication ended at the source’s WAL position <Code className="text-inherit">{position}</Code>.
                </>
              )}
            </p>
          </CardBody>
        </Card>
        <OldDatabase cutover={cutover} />
      </div>
      <Card>
        <CardHeader title="Steps" />
        <CutoverSteps label="Steps" steps={before} />
        <p className="bg-sunken text-faint border-y px-4 py-1.5 text-xs">
          After the pause. The application need not wait for these.
        </p>
        <CutoverSteps label="Steps after the pause" steps={after} />
        {error && (
          <p className="text-muted border-t px-4 py-2.5 font-mono text-xs leading-4.5 wrap-anywhere whitespace-pre-wrap">
            {error.message}
          </p>
        )}
      </Card>
    </div>
  );
}
