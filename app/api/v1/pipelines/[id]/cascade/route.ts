import { cascadeNow } from '@/lib/control/pipelines/cascade-now';
import { commandRoute } from '../command-route';

export const POST = commandRoute('Cascade staged changes now', 'pipeline.cascade', cascadeNow);
