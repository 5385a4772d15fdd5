import type { SharedConnection } from '@/lib/postgres/connection/shared-connection';
import type { WatchedConnection } from '@/lib/postgres/connection/silence-watch';
import type { WriterContext } from '../writer-context';

export interface UpkeepContext extends Pick<WriterContext, 'assignment' | 'schemaPrefix' | 'note'> {
  signal: AbortSignal;
  /** For short statements. */
  control: SharedConnection;
  /** Opens a connection under the name that `upkeepName` gives. */
  connect: (session: Record<string, string>) => Promise<WatchedConnection>;
}
