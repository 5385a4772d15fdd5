import type { Failure } from '../failure';
import type { Settings } from '../settings';
import type { DestinationType } from './destinations';
import type { History } from './history';
import type { ActivityEntry, LogEntry } from './logs';
import type { PipelineSummary, PipelineTable } from './pipeline';

export interface Share {
  id: string;
  createdAt: string;
  createdBy: string;
  expiresAt: string;
}

export interface CreatedShare extends Share {
  /** Shown once. Its last segment is its secret. */
  url: string;
}

export interface Shares {
  shares: Share[];
  /** Where others reach Tailrace. Null when links point at loopback, and so cannot work from outside. */
  publicUrl: string | null;
}

/**
 * What a support link shows and the bundle holds. It is built field by field, and every `message` in it is
 * Tailrace's own summary, without the database's text.
 */
export interface SupportView {
  tailraceVersion: string;
  generatedAt: string;
  /** Of the link; null in a bundle. */
  expiresAt: string | null;
  pipeline: Pick<
    PipelineSummary,
    | 'id'
    | 'name'
    | 'state'
    | 'publication'
    | 'slot'
    | 'caughtUp'
    | 'cascade'
    | 'findings'
    | 'tableCounts'
    | 'observedAt'
  > & {
    error: Failure | null;
    settings: Settings;
    destinationType: DestinationType;
    sourceServerVersion: string | null;
  };
  /** Those needing attention first. All of them, unless a page was asked for. */
  tables: PipelineTable[];
  /** How many tables match the filter. */
  matchingTables: number;
  history: History;
  logs: LogEntry[];
  activity: ActivityEntry[];
}
