import { answerTimes } from './answer-times';
import { downloads } from './downloads';
import { idle } from './idle';
import { storeSize } from './store-size';
import { manyViewers, silentSource } from './viewers';

export const DASHBOARD_BENCHMARKS = {
  pages: answerTimes,
  viewers: manyViewers,
  'silent-source': silentSource,
  idle,
  'store-size': storeSize,
  downloads,
};
