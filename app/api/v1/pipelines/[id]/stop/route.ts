import { stopPipeline } from '@/lib/control/pipelines/lifecycle';
import { commandRoute } from '../command-route';

export const POST = commandRoute('Stop a pipeline', 'pipeline.stop', stopPipeline);
