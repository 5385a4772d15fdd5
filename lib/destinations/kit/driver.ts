import type { OpenDestination } from '@/lib/engine/contract/destination';
import type { DestinationAdmin } from '@/lib/engine/contract/destination-admin';
import type { AskStateStore } from '@/lib/engine/contract/state-store';
import type { TableName } from '@/lib/model/tables/table-name';
import type { ColumnShape } from '@/lib/model/tables/table-shape';

/** The server's half of a kind of destination: the code that connects to one. */
export interface Driver<Settings> {
  admin(settings: Settings): DestinationAdmin;
  /** The last argument is for one that stores nothing, to give to `KeptState`. */
  open(settings: Settings, ...rest: [...Parameters<OpenDestination>, AskStateStore]): ReturnType<OpenDestination>;
  /** A table's name at the destination, as a user's query has to spell it. Absent where there is nothing to query. */
  quoteTable?(placed: TableName): string;
  /** The type that a new table would give a delivered column. Absent where values keep the source's types. */
  columnType?(column: ColumnShape, isKey: boolean): string;
  /** What a user can run there to free the tables of a pipeline that no longer exists. */
  forgetPipelineSql?(pipelineId: string): string;
}
