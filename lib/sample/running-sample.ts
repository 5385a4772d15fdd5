import type { SampleServers } from './servers';
import type { Traffic } from './traffic';

export interface RunningSample {
  servers: SampleServers;
  traffic: Traffic;
}
