import { Cable } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { Button } from '@/components/ui/button';
import { Code, CodeBlock } from '@/components/ui/code';
import { Dialog, DialogBody, DialogFooter } from '@/components/ui/dialog';
import { Segmented } from '@/components/ui/radio-group';
import { ATTACH_SQL } from '@/lib/model/monitoring/attach-consumer-sql';
import { Term } from './terms';

const KINDS = [
  { value: 'tool', label: 'A CDC tool' },
  { value: 'postgres', label: 'Another Postgres' },
] as const;

function SqlInstruction({ title, sql, children }: { title: string; sql: string; children: ReactNode }): ReactNode {
  return (
    <li className="space-y-1.5">
      <p className="text-muted">
        <span className="text-foreground font-medium">{title}</span> {children}
      </p>
      <CodeBlock code={sql} copyLabel={`Copy SQL: ${title}`} />
    </li>
  );
}

/** The button and its dialog, which only explains: Tailrace runs none of it. */
export function AttachConsumer(): ReactNode {
  const [open, setOpen] = useState(false);
  const [kind, setKind] = useState<(typeof KINDS)[number]['value']>('tool');
  return (
    <>
      <Button icon={<Cable />} onClick={() => setOpen(true)}>
        Attach a consumer
      </Button>
      {open && (
        <Dialog
          onClose={() => setOpen(false)}
          size="lg"
          title="Attach a consumer"
          description="Run these yourself, with your own names and password."
        >
          <DialogBody>
            <Segmented label="Kind of consumer" value={kind} onValueChange={setKind} options={KINDS} />
            <ol className="space-y-4">
              <SqlInstruction title="Make a role for it." sql={ATTACH_SQL.role}>
                The source needs <Code>wal_level = logical</Code>. On RDS, grant <Code>rds_replication</Code> in place
                of the attribute.
              </SqlInstruction>
              <SqlInstruction title="Publish the tables." sql={ATTACH_SQL.publication}>
                A <Term name="publication" /> says which tables and kinds of change are sent. Give each table a primary
                key first, or the application’s updates and deletes will fail.
              </SqlInstruction>
              {kind === 'tool' ? (
                <SqlInstruction title="Make its slot." sql={ATTACH_SQL.slot}>
                  The <Term name="slot" /> keeps <Term name="WAL" /> from now on, until the tool has read it. Airbyte
                  and Fivetran ask for its name; Debezium can make its own.
                </SqlInstruction>
              ) : (
                <SqlInstruction title="Subscribe, on the other server." sql={ATTACH_SQL.subscription}>
                  The tables must exist there. Postgres makes the slot, copies the rows and then follows the changes.
                </SqlInstruction>
              )}
              <SqlInstruction title="Protect the source’s disk." sql={ATTACH_SQL.limit}>
                A consumer that falls further behind than this loses its slot. With no limit, it fills the disk instead.
                The limit applies to every slot on the server.
              </SqlInstruction>
            </ol>
          </DialogBody>
          <DialogFooter>
            <Button onClick={() => setOpen(false)}>Done</Button>
          </DialogFooter>
        </Dialog>
      )}
    </>
  );
}
