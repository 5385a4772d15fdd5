import type { SaveCutover } from '@/lib/engine/contract/cutover';
import type { StateAnswer } from '@/lib/engine/contract/state-store';
import type { AskRunner, ProcessMessage, RunnerMessage } from './channel';

const RUNNER_GONE: StateAnswer = { kind: 'failed', reason: 'the runner has ended' };

/** How a pipeline's process reaches the state store: it asks over its channel, and the runner answers. */
export function askingRunner(): AskRunner {
  const waiting = new Map<number, (answer: StateAnswer) => void>();
  let lastId = 0;
  const settle = (id: number, answer: StateAnswer): void => {
    waiting.get(id)?.(answer);
    waiting.delete(id);
  };
  process.on('message', (message: RunnerMessage) => {
    if (message.type === 'state') settle(message.id, message.answer);
  });
  process.on('disconnect', () => waiting.forEach((_, id) => settle(id, RUNNER_GONE)));
  return (request) =>
    new Promise((resolve) => {
      const id = ++lastId;
      waiting.set(id, resolve);
      process.send?.({ type: 'state', id, request } satisfies ProcessMessage, (error: Error | null) => {
        if (error) settle(id, RUNNER_GONE);
      });
    });
}

export function cutoverSaver(ask: AskRunner): SaveCutover {
  return async (update) => {
    const { kind } = await ask({ kind: 'cutover', update });
    return kind === 'saved' ? kind : kind === 'taken over' ? 'refused' : 'unknown';
  };
}
