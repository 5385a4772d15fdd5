import type { LogLevel } from '../states';
import type { TableName } from '../table-name';

export interface LogEntry {
  id: number;
  pipelineId: string;
  pipelineName: string;
  table: TableName | null;
  level: LogLevel;
  code: string;
  message: string;
  hint: string | null;
  /** Repeats fold into one entry, from `firstAt` to `at`. */
  count: number;
  firstAt: string;
  at: string;
}

export interface ActivityEntry {
  id: number;
  at: string;
  /** Who asked; null for what Tailrace did or saw by itself. */
  actor: string | null;
  kind: string;
  message: string;
}

/** Newest first. */
export interface Page<Entry> {
  entries: Entry[];
  /** Pass as `cursor` for older entries; null at the end. */
  nextCursor: string | null;
}
