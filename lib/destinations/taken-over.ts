import { DestinationDown } from '@/lib/engine/contract/destination';

/** A process that has been fenced out cannot tell that from the loss of its `position`. */
export function takenOver(position: 'checkpoint' | 'staging folder' = 'checkpoint'): DestinationDown {
  return new DestinationDown({
    code: 'taken_over',
    summary: `Another process has taken this pipeline over at the destination, or its ${position} was removed.`,
    hint: 'Restart the pipeline if it does not recover by itself.',
  });
}
