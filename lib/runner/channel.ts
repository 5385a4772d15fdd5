// What a runner and a pipeline's process say to each other. Secrets go this way, never by arguments or environment.
import type { Assignment, DesiredState } from '@/lib/engine/contract/assignment';
import type { CutoverUpdate } from '@/lib/engine/contract/cutover';
import type { Report } from '@/lib/engine/contract/report';
import type { StateAnswer, StateRequest } from '@/lib/engine/contract/state-store';
import type { DestinationSettings } from '@/lib/model/pipelines/destination';

export type RunnerRequest = StateRequest | { kind: 'cutover'; update: CutoverUpdate };
/** Never rejects. */
export type AskRunner = (request: RunnerRequest) => Promise<StateAnswer>;

export type RunnerMessage =
  | { type: 'start'; assignment: Assignment; destination: DestinationSettings; desired: DesiredState }
  | { type: 'desired'; desired: DesiredState }
  | { type: 'state'; id: number; answer: StateAnswer }
  | { type: 'heartbeat' }
  | { type: 'stop' };

export type ProcessMessage =
  | { type: 'report'; report: Report }
  | { type: 'state'; id: number; request: RunnerRequest }
  | { type: 'crash'; detail: string };

// Silence is counted in heartbeats, not read off a clock, so that a machine waking from sleep finds nothing amiss.
export const HEARTBEAT_MS = 2500;
/** Over before the state store frees a frozen runner's locks, or a process could outlast its pipeline's clean-up. */
export const RUNNER_SILENCE_BEATS = 5;
export const PROCESS_SILENCE_BEATS = 24;

export const STOP_LIMIT_MS = 6000;
export const STOP_SIGNALS: NodeJS.Signals[] = ['SIGINT', 'SIGTERM', 'SIGHUP'];
