import { Flag, Hourglass, Lock, PauseCircle, Undo2, Unplug, Eye, DatabaseZap } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { ActionDialog } from '@/components/actions/action-dialog';
import { Effect, EffectList } from '@/components/actions/effects';
import { Sentence } from '@/components/notices/sentence';
import { Button } from '@/components/ui/button';
import { ChoiceGroup } from '@/components/ui/field';
import { Notice } from '@/components/ui/notice';
import { RadioGroup } from '@/components/ui/radio-group';
import { useRoleReason } from '@/lib/client/actor';
import { acknowledgeCutover, startCutover } from '@/lib/client/cutover';
import type { PipelineSummary } from '@/lib/model/pipelines/api';

const WAYS = [
  {
    value: 'freeze',
    label: 'Tailrace freezes the source',
    description: 'It makes the database read-only and ends every other session in it. This gives the shortest pause.',
  },
  {
    value: 'wait',
    label: 'I stop the writers myself',
    description: 'Tailrace leaves the source writable, and waits until nothing has been written for 11 s.',
  },
] as const;

interface DialogProps {
  pipeline: PipelineSummary;
  onClose: () => void;
}

function FreezeEffect({ pipeline }: { pipeline: PipelineSummary }): ReactNode {
  return (
    <Effect icon={<Unplug />} lead={`Every other session in ${pipeline.sourceName} is ended.`}>
      Their open transactions roll back. Clients that connect again can read, and their writes fail.
    </Effect>
  );
}

/** Neither way is chosen at first, as ending other people's sessions needs a deliberate yes. */
export function StartCutoverDialog({ pipeline, warnings, onClose }: DialogProps & { warnings: string[] }): ReactNode {
  const [way, setWay] = useState<(typeof WAYS)[number]['value'] | ''>('');
  return (
    <ActionDialog
      size="lg"
      danger={way === 'freeze'}
      verb="Start cutover"
      done="Started cutover"
      subject={pipeline.name}
      typedName={pipeline.name}
      disabledReason={way === '' ? 'Choose how writes are stopped.' : null}
      request={() => startCutover(pipeline.id, { freezeSource: way === 'freeze' })}
      onClose={onClose}
    >
      {warnings.length > 0 && (
        <Notice tone="warning" title="The checklist has warnings">
          {warnings.map((warning) => (
            <p key={warning}>
              <Sentence text={warning} />
            </p>
          ))}
        </Notice>
      )}
      <ChoiceGroup title="How writes are stopped">
        <RadioGroup label="How writes are stopped" value={way} onValueChange={setWay} options={WAYS} />
      </ChoiceGroup>
      <EffectList>
        <Effect icon={<Hourglass />} lead="Writes go on at first,">
          until copies and index builds have ended and the lag is small.
        </Effect>
        {way === 'freeze' && <FreezeEffect pipeline={pipeline} />}
        {way === 'wait' && (
          <Effect icon={<PauseCircle />} lead="Then you stop every writer, and keep it stopped.">
            This tab says when. Each write starts the wait anew, and one during the last steps fails the cutover.
          </Effect>
        )}
        <Effect icon={<Flag />} lead="Replication ends for good">
          once the last changes have arrived and the sequences are set. You then point the application at the new
          database.
        </Effect>
        <Effect icon={<Undo2 />} lead="Until then you can cancel.">
          If you do, or if it fails, the source takes writes as before.
        </Effect>
      </EffectList>
    </ActionDialog>
  );
}

/** For a cutover that was to wait for the writers. */
export function FreezeSourceDialog({ pipeline, onClose }: DialogProps): ReactNode {
  return (
    <ActionDialog
      danger
      verb="Freeze source"
      done="Freezing source"
      subject={pipeline.name}
      typedName={pipeline.name}
      request={() => startCutover(pipeline.id, { freezeSource: true })}
      onClose={onClose}
    >
      <EffectList>
        <Effect icon={<Lock />} lead="The source database becomes read-only,">
          and the cutover goes on without waiting for you to stop the writers.
        </Effect>
        <FreezeEffect pipeline={pipeline} />
      </EffectList>
    </ActionDialog>
  );
}

const ACKNOWLEDGEMENTS = {
  writes: (
    <>
      <Effect icon={<DatabaseZap />} lead="These writes stay in the old database only.">
        Tailrace does not carry them over. If you need them, copy them to the new database yourself.
      </Effect>
      <Effect icon={<Eye />} lead="The finding ends, and the watch goes on.">
        Another write raises it again.
      </Effect>
    </>
  ),
  freeze: (
    <Effect icon={<Lock />} lead="Tailrace stops trying to make the source writable.">
      It stays read-only unless you have run the SQL in the notice.
    </Effect>
  ),
};

/** The button of the notice that the old database was written to, or that the source is still read-only. */
export function AcknowledgeButton({
  pipeline,
  of,
}: {
  pipeline: PipelineSummary;
  of: keyof typeof ACKNOWLEDGEMENTS;
}): ReactNode {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button size="sm" disabledReason={useRoleReason('admin')} onClick={() => setOpen(true)}>
        Acknowledge {of}
      </Button>
      {isOpen && (
        <ActionDialog
          verb={`Acknowledge ${of}`}
          done={`Acknowledged ${of}`}
          subject={pipeline.name}
          request={() => acknowledgeCutover(pipeline.id)}
          onClose={() => setOpen(false)}
        >
          <EffectList>{ACKNOWLEDGEMENTS[of]}</EffectList>
        </ActionDialog>
      )}
    </>
  );
}
