import type { PipelineSummary } from '@/lib/model/pipelines/api';
import type { PipelineState } from '@/lib/model/states';

export const COMMANDS = ['start', 'stop', 'restart'] as const;
export type Command = (typeof COMMANDS)[number];

/** The loss of a table-sync slot is only a warning, as it costs that table alone a repair. */
export function hasLostSlot({ error, findings }: Pick<PipelineSummary, 'error' | 'findings'>): boolean {
  return (
    error?.code === 'slot_lost' ||
    findings.some(({ code, severity }) => code === 'slot_lost' && severity === 'critical')
  );
}

/** Null when the command makes sense in this state. */
export function whyUnavailable(command: Command, state: PipelineState): string | null {
  // Nobody is reporting, so it may have been told to stop or to run. Repeating either is harmless.
  if (state === 'unknown') return null;
  if (state === 'stopping') return 'Wait until it has stopped.';
  if (state === 'stopped') return command === 'start' ? null : 'It is not running.';
  if (command === 'start') return 'It is already started.';
  return command === 'restart' && state === 'restarting' ? 'It is already restarting.' : null;
}

/** The one command that fits the state. */
export function fittingCommand(pipeline: Pick<PipelineSummary, 'state' | 'error' | 'findings'>): Command {
  const { state } = pipeline;
  if (state === 'stopped') return 'start';
  // No restart brings a lost slot back.
  return (state === 'failed' || state === 'unknown') && !hasLostSlot(pipeline) ? 'restart' : 'stop';
}
