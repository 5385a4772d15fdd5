import { hash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { DestinationDown } from '@/lib/engine/contract/errors';
import { callUrl, keptAlive, type CallResult, type Network } from '@/lib/host/outbound/call-url';
import { signWebhook } from '@/lib/host/outbound/sign-webhook';
import type { WebhookSettings } from './definition';

/** A receiver that handles events one by one has to get through them before the request times out. */
const MOST_EVENTS = 1000;
const ENVELOPE_BYTES = '{"events":[]}'.length;

/** After these waits, the pipeline fails, and goes on trying with the back-off that it has for any failure. */
const RETRY_DELAYS_MS = [100, 200, 400, 800, 1600];
/** A request is not tried again here later than this after it first was, as the pipeline would look well meanwhile. */
const PATIENCE_MS = 15_000;
/**
 * A failure starts the transaction or the copy again. Under a limit of so many requests a minute, one that needs more
 * would never end. So a receiver that has been taking requests, and answers 429, is given its minute as well.
 */
const RATE_LIMIT_PATIENCE_MS = 60_000 + PATIENCE_MS;

/** Any other status says that the same request would be refused again, until someone has changed something. */
const mayPassSoon = ({ status }: CallResult): boolean =>
  status === null || status >= 500 || [408, 409, 425, 429].includes(status);

function adviceFor({ status }: CallResult): string {
  if (status === 413) return 'Lower Largest request in Edit pipeline, or let the receiver take larger ones.';
  if (status === null)
    return 'Check that the receiver is up. If it is too slow, lower Largest request in Edit pipeline.';
  return status < 500
    ? 'Check the URL and the signing secret in Edit pipeline, and the receiver’s own log.'
    : 'See the receiver’s own log.';
}

/** The body of an answer is never read, since it may quote the rows that were sent. */
function refusal(result: CallResult): DestinationDown {
  const { status, error, retryAfterMs } = result;
  return new DestinationDown({
    code: status === null ? 'receiver_unreachable' : 'receiver_refused',
    summary: status === null ? `The receiver could not be reached. ${error ?? ''}` : (error ?? ''),
    hint: `${adviceFor(result)} Nothing is skipped: the source keeps the changes until the receiver takes them.`,
    retryAfterMs,
  });
}

/** The other end of a webhook, for as long as `signal` has not aborted. */
export class Receiver {
  /** Copies run beside the main stream. They take turns, so that all of them heed a receiver that asks for a rest. */
  private readonly inTurn = pLimit(1);
  private readonly network: Network;
  private failure: DestinationDown | undefined;
  private hasAccepted = false;

  constructor(
    private readonly settings: WebhookSettings,
    private readonly signal: AbortSignal,
  ) {
    this.network = keptAlive(settings.url, signal);
  }

  /** One attempt, with no events. */
  async test(): Promise<CallResult> {
    return this.call(Buffer.from('{"events":[]}'));
  }

  /** Returns once the receiver has accepted all of the events, in order. They are JSON, and come in runs of any length. */
  async send(runs: AsyncIterable<Iterable<string>> | Iterable<string>[]): Promise<void> {
    const { maxRequestBytes } = this.settings;
    let [request, bytes] = [[] as string[], ENVELOPE_BYTES];
    for await (const events of runs) {
      for (const event of events) {
        const eventBytes = Buffer.byteLength(event) + 1;
        if (request.length >= MOST_EVENTS || (request.length > 0 && bytes + eventBytes > maxRequestBytes)) {
          await this.deliver(request);
          [request, bytes] = [[], ENVELOPE_BYTES];
        }
        request.push(event);
        bytes += eventBytes;
      }
    }
    if (request.length > 0) await this.deliver(request);
  }

  private deliver(events: string[]): Promise<void> {
    const body = Buffer.from(`{"events":[${events.join()}]}`);
    return this.inTurn(async () => {
      const startedAtMs = performance.now();
      for (let attempt = 0; !this.failure && !this.signal.aborted; attempt++) {
        const result = await this.call(body);
        this.hasAccepted ||= result.error === null;
        if (result.error === null) return;
        const deadlineMs =
          startedAtMs + (result.status === 429 && this.hasAccepted ? RATE_LIMIT_PATIENCE_MS : PATIENCE_MS);
        const waitMs = Math.max(RETRY_DELAYS_MS[attempt] ?? Infinity, result.retryAfterMs ?? 0);
        if (!mayPassSoon(result) || performance.now() + waitMs > deadlineMs) this.failure = refusal(result);
        else await sleep(waitMs, undefined, { signal: this.signal }).catch(() => undefined);
      }
      throw this.failure ?? refusal({ status: null, error: 'The request was cancelled.' });
    });
  }

  /** The message's ID comes from its body, so a receiver that drops repeats by that ID loses nothing either. */
  private call(body: Buffer): Promise<CallResult> {
    const { url, signingSecret } = this.settings;
    const id = `msg_${hash('sha256', body).slice(0, 32)}`;
    return callUrl(url, signWebhook(signingSecret, id, body), this.network);
  }
}
