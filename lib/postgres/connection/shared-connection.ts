import pLimit from 'p-limit';
import type pg from 'pg';
import { closeConnection } from './connection';

/** One connection for many small jobs, in turn. It opens when first needed, and anew after any of them fails. */
export class SharedConnection {
  private readonly inTurn = pLimit(1);
  private client: pg.Client | undefined;

  constructor(private readonly open: () => Promise<pg.Client>) {}

  use<Result>(work: (client: pg.Client) => Promise<Result>): Promise<Result> {
    return this.inTurn(async () => {
      if (!this.client || this.client.connection.stream.destroyed) this.client = await this.open();
      try {
        return await work(this.client);
      } catch (error) {
        this.close();
        throw error;
      }
    });
  }

  close(): void {
    if (this.client) closeConnection(this.client);
    this.client = undefined;
  }
}
