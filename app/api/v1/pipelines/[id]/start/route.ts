import { startPipeline } from '@/lib/control/pipelines/lifecycle';
import { commandRoute } from '../command-route';

export const POST = commandRoute('Start a pipeline', 'pipeline.start', startPipeline);
