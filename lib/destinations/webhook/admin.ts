import { once } from 'node:events';
import net from 'node:net';
import type { DestinationAdmin, DestinationProblem } from '@/lib/engine/contract/destination-admin';
import { allowedAddresses, connectingTo, findRefusal } from '@/lib/host/outbound/address-guard';
import { explainFailure } from '@/lib/host/outbound/call-url';
import { DiagnosedError } from '@/lib/model/failure';
import type { WebhookSettings } from './definition';
import { Receiver } from './receiver';

/** A pipeline whose URL is changed goes on from its checkpoint, so all receivers count as one place. */
const IDENTITY = { systemIdentifier: 'webhook', database: 'webhook' };
const CONNECT_WITHIN_MS = 3000;

/** Only connects, since a receiver may act on any request. It may also be started later, so this blocks nothing. */
async function checkListening({ hostname, port, protocol }: URL): Promise<DestinationProblem[]> {
  const signal = AbortSignal.timeout(CONNECT_WITHIN_MS);
  try {
    const to = { host: hostname.replace(/^\[|\]$/g, ''), port: Number(port || (protocol === 'https:' ? 443 : 80)) };
    const socket = net.connect({ ...to, signal, ...connectingTo(await allowedAddresses(hostname, signal)) });
    await once(socket, 'connect');
    socket.destroy();
    return [];
  } catch (error) {
    const cause = signal.aborted ? 'The host did not answer.' : explainFailure(error);
    const fix = 'Check the URL, or start the receiver. Until it answers, the pipeline fails and the source keeps WAL.';
    return [{ code: 'receiver_unreachable', message: `The receiver could not be reached. ${cause}`, fix }];
  }
}

function checkEncrypted({ protocol, hostname }: URL): DestinationProblem[] {
  if (protocol === 'https:' || /^(localhost|127(\.\d+){3}|\[::1\])$/.test(hostname)) return [];
  const message = 'The URL begins with http://, so rows would cross the network unencrypted.';
  return [{ code: 'receiver_not_encrypted', message, fix: 'Use https://, unless you trust that network.' }];
}

export function webhookAdmin(settings: WebhookSettings): DestinationAdmin {
  const url = new URL(settings.url);
  return {
    async inspect(tables) {
      const message = await findRefusal(url.hostname);
      const problems = message ? [{ code: 'receiver_address_refused', message, fix: 'Use another URL.' }] : [];
      const warnings = message || tables.length === 0 ? [] : [...(await checkListening(url)), ...checkEncrypted(url)];
      return { identity: IDENTITY, existing: [], problems, warnings };
    },
    async test() {
      const done = new AbortController();
      const { error } = await new Receiver(settings, done.signal).test();
      done.abort();
      if (error !== null) throw new DiagnosedError({ code: 'receiver_refused', summary: error });
    },
    readColumns: () => Promise.resolve({ columns: null, ignoresCase: false }),
    // Its state is in the state store, and goes with the pipeline.
    forget: () => Promise.resolve(),
  };
}
