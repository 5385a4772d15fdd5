import { KeptState } from '../kit/kept-state';
import type { Driver } from '../kit/driver';
import { webhookAdmin } from './admin';
import type { WebhookSettings } from './definition';
import { Receiver } from './receiver';
import { WebhookWriter } from './writer';

export const webhook: Driver<WebhookSettings> = {
  admin: webhookAdmin,
  async open(settings, { pipelineId }, signal, note, askStore) {
    const state = await KeptState.open(askStore);
    const context = { pipelineId, state, note, receiver: new Receiver(settings, signal) };
    return {
      stored: state.stored,
      reset: (stored) => state.reset(stored),
      saveStream: (record) => state.saveStream(record),
      saveTables: (records, forgottenOids) => state.saveTables(records, forgottenOids),
      openWriter: () => Promise.resolve(new WebhookWriter(context)),
      findVanishedTables: () => Promise.resolve([]),
    };
  },
};
