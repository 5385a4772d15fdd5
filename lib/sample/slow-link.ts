import { once } from 'node:events';
import { connect, createServer, type Server, type Socket } from 'node:net';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';

/** How far ahead of its rate the link may run, so that small messages are not delayed at all. */
const SLACK_MS = 20;

/**
 * A loopback port that forwards to another at a limited rate, like the network to a distant server. Without it the
 * sample's copy would be over before anyone saw it, and no burst that a laptop can spare would cause any lag.
 */
export class SlowLink {
  private listener: Server | undefined;
  private readonly sockets = new Set<Socket>();
  private busyUntilMs = 0;

  constructor(
    readonly port: number,
    private readonly targetPort: number,
    private readonly bytesPerSecond: number,
  ) {}

  async open(): Promise<void> {
    if (this.listener) return;
    const listener = createServer({ noDelay: true }, (client) => void this.forward(client));
    await once(listener.listen(this.port, '127.0.0.1'), 'listening');
    this.listener = listener;
  }

  /** Drops every connection and refuses new ones. */
  cut(): void {
    this.listener?.close();
    this.listener = undefined;
    for (const socket of this.sockets) socket.destroy();
  }

  private async forward(client: Socket): Promise<void> {
    const target = connect({ host: '127.0.0.1', port: this.targetPort, noDelay: true });
    this.sockets.add(client).add(target);
    const paced = (chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> => this.pace(chunks);
    // A failure destroys both sockets, which is how either end learns of it.
    await Promise.allSettled([pipeline(client, paced, target), pipeline(target, client)]);
    for (const socket of [client, target]) this.sockets.delete(socket.destroy());
  }

  private async *pace(chunks: AsyncIterable<Buffer>): AsyncIterable<Buffer> {
    for await (const chunk of chunks) {
      const nowMs = performance.now();
      this.busyUntilMs = Math.max(this.busyUntilMs, nowMs) + (chunk.length / this.bytesPerSecond) * 1000;
      if (this.busyUntilMs - nowMs > SLACK_MS) await sleep(this.busyUntilMs - nowMs - SLACK_MS);
      yield chunk;
    }
  }
}
