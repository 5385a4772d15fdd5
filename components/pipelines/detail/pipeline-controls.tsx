'use client';

import { CircleStop, DatabaseZap, Ellipsis, Layers, Pencil, Play, RotateCw, Trash2 } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import { toast } from 'sonner';
import { Effect, EffectList } from '@/components/actions/effects';
import { toastFailure } from '@/components/actions/toast-failure';
import { cutoverPath, editPipelinePath } from '@/components/shell/paths';
import { Button, IconButton } from '@/components/ui/button';
import { ConfirmDialog } from '@/components/ui/confirm-dialog';
import { Menu, MenuItem, MenuLink, MenuSeparator } from '@/components/ui/menu';
import { HaltEffects } from '@/components/wal-budget/halt-effects';
import { useRoleReason } from '@/lib/client/actor';
import { restartPipeline, startPipeline, stopPipeline } from '@/lib/client/pipelines';
import { useAction } from '@/lib/client/use-action';
import { formatCountOf } from '@/lib/model/format';
import type { PipelineSummary } from '@/lib/model/pipelines/api';
import { COMMANDS, fittingCommand, hasLostSlot, whyUnavailable, type Command } from './commands';
import { DeletePipelineDialog } from './delete-pipeline-dialog';

const VERBS = {
  start: { label: 'Start pipeline', doing: 'Starting', icon: <Play />, request: startPipeline },
  stop: { label: 'Stop pipeline', doing: 'Stopping', icon: <CircleStop />, request: stopPipeline },
  restart: { label: 'Restart pipeline', doing: 'Restarting', icon: <RotateCw />, request: restartPipeline },
};

interface PipelineControlsProps {
  pipeline: PipelineSummary;
  /** The pipeline's own page also has a button for the command that fits its state. */
  place: 'list' | 'page';
}

export function PipelineControls({ pipeline, place }: PipelineControlsProps): ReactNode {
  const needsOperator = useRoleReason('operator');
  const needsAdmin = useRoleReason('admin');
  const { id, name, state, tableCounts } = pipeline;
  const [dialog, setDialog] = useState<Command | 'delete' | null>(null);
  const action = useAction((command: Command) => VERBS[command].request(id), {
    onSuccess: (_answer, command) => {
      setDialog(null);
      toast(`${VERBS[command].doing} pipeline`, { description: name });
    },
    onError: (error, command) => {
      if (!dialog) toastFailure(`${command} ${name}`, error);
    },
  });

  const interruptsLoads = state === 'running' && tableCounts.copying > 0;
  const holdsWal = (command: Command): boolean => command === 'stop' && !hasLostSlot(pipeline);

  function ask(command: Command): void {
    action.reset();
    if (interruptsLoads || holdsWal(command)) setDialog(command);
    else action.mutate(command);
  }

  const close = (): void => setDialog(null);
  const fitting = fittingCommand(pipeline);
  const isFinished = state === 'finished';
  return (
    <>
      {place === 'page' && !isFinished && (
        <Button
          variant={fitting === 'stop' || hasLostSlot(pipeline) ? 'default' : 'primary'}
          icon={VERBS[fitting].icon}
          loading={action.isPending || state === 'stopping'}
          disabledReason={needsOperator ?? whyUnavailable(fitting, state)}
          onClick={() => ask(fitting)}
        >
          {VERBS[fitting].label}
        </Button>
      )}
      <Menu
        trigger={
          <IconButton
            label={`Actions for ${name}`}
            tooltip=""
            variant={place === 'page' ? 'default' : 'ghost'}
            icon={<Ellipsis />}
          />
        }
      >
        {!isFinished &&
          COMMANDS.map((command) => (
            <MenuItem
              key={command}
              icon={VERBS[command].icon}
              disabledReason={needsOperator ?? whyUnavailable(command, state)}
              onSelect={() => ask(command)}
            >
              {VERBS[command].label}
            </MenuItem>
          ))}
        {!isFinished && <MenuSeparator />}
        {place === 'list' && pipeline.purpose === 'move' && (
          <MenuLink icon={<DatabaseZap />} href={cutoverPath(id)}>
            Show cutover
          </MenuLink>
        )}
        {!isFinished && (
          <MenuLink icon={<Pencil />} href={editPipelinePath(id)} disabledReason={needsAdmin}>
            Edit pipeline
          </MenuLink>
        )}
        <MenuItem danger disabledReason={needsAdmin} icon={<Trash2 />} onSelect={() => setDialog('delete')}>
          Delete pipeline
        </MenuItem>
      </Menu>
      {dialog === 'delete' && (
        <DeletePipelineDialog pipeline={pipeline} leavesPage={place === 'page'} onClose={close} />
      )}
      {dialog && dialog !== 'delete' && (
        <ConfirmDialog
          verb={VERBS[dialog].label}
          description={name}
          onClose={close}
          onConfirm={() => action.mutate(dialog)}
          pending={action.isPending}
          error={action.error}
        >
          <EffectList>
            {holdsWal(dialog) && (
              <>
                <Effect icon={<CircleStop />} lead="The destination stops getting changes.">
                  The source keeps their WAL, so that the pipeline can catch up when you start it.
                </Effect>
                <HaltEffects pipeline={pipeline} halt="stop" />
                {pipeline.purpose === 'move' && (
                  <Effect icon={<DatabaseZap />} lead="If a cutover is running, it fails.">
                    A source that it has made read-only gets its writes back.
                  </Effect>
                )}
              </>
            )}
            {(interruptsLoads || !holdsWal(dialog)) && (
              <Effect
                icon={<Layers />}
                lead={`It is copying or repairing ${formatCountOf(tableCounts.copying, 'table')}.`}
              >
                That work goes on from where it was when the pipeline next starts, except that a small table, or one
                with no usable key, starts over.
              </Effect>
            )}
          </EffectList>
        </ConfirmDialog>
      )}
    </>
  );
}
