import { restartPipeline } from '@/lib/control/pipelines/lifecycle';
import { commandRoute } from '../command-route';

export const POST = commandRoute('Restart a pipeline', 'pipeline.restart', restartPipeline);
