import type pg from 'pg';
import { SharedConnection } from '@/lib/postgres/connection/shared-connection';
import { asDestination } from '../errors';
import { applicationName } from '../names';
import type { UpkeepContext } from './upkeep-context';

const LOOK_EVERY_MS = 100;

// A writer may also be queued behind a user's ALTER TABLE that is waiting for this connection.
const GIVE_WAY_SQL = `
  with recursive chain (pid) as (
    select pid from pg_stat_activity where application_name = $2 and wait_event_type = 'Lock'
    union select blocker from chain, unnest(pg_blocking_pids(pid)) blocker
  ) select pg_cancel_backend(pid) from chain where pid = $1`;

/**
 * A connection whose statement is cancelled as soon as one of the pipeline's writers waits for it. ANALYZE and a
 * concurrent build let rows through, but ALTER TABLE would wait behind them, and the whole stream with it.
 */
export class Background {
  private readonly connection: SharedConnection;
  private backendPid = 0;

  constructor(
    private readonly context: UpkeepContext,
    lockTimeout: string,
  ) {
    this.connection = new SharedConnection(async () => {
      // Whatever a crash loses of this work is found missing and done again, so no commit has to wait for the disk.
      const session = { lock_timeout: lockTimeout, client_min_messages: 'error', synchronous_commit: 'off' };
      const { client, backendPid } = await context.connect(session);
      this.backendPid = backendPid;
      return client;
    });
  }

  use<Result>(work: (client: pg.Client) => Promise<Result>): Promise<Result> {
    const { control, assignment } = this.context;
    const giveWay = (): Promise<unknown> =>
      control.use((client) => client.query(GIVE_WAY_SQL, [this.backendPid, applicationName(assignment.pipelineId)]));
    return asDestination(() =>
      this.connection.use(async (client) => {
        let isAtWork = true;
        const lookAgain = (): unknown => isAtWork && timer.refresh();
        const timer = setTimeout(() => void giveWay().then(lookAgain, lookAgain), LOOK_EVERY_MS);
        try {
          return await work(client);
        } finally {
          isAtWork = false;
          clearTimeout(timer);
        }
      }),
    );
  }

  close(): void {
    this.connection.close();
  }
}
