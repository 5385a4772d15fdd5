import { recreateSlot } from '@/lib/control/pipelines/recreate-slot';
import { commandRoute } from '../command-route';

export const POST = commandRoute('Recreate a lost slot', 'pipeline.recreate_slot', recreateSlot);
