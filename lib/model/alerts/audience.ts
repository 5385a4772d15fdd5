// Which channels hear of an alert. The check and the pages both ask here, so a page cannot promise what is not sent.
import type { Severity } from '../states';
import type { AlertChannel } from './api';
import { silenceOf, type Silence, type Silenceable } from './silences';

export interface AlertScope extends Silenceable {
  severity: Severity;
}

export type RoutedChannel = Pick<AlertChannel, 'id'>;

/** Whether the channel has chosen such alerts. */
export const takesAlert: (channel: RoutedChannel, scope: AlertScope) => boolean = () => true;

/** Whether the channel gets this alert now. The mute, which stops the queues themselves, is not considered. */
export function getsAlert(channel: RoutedChannel, scope: AlertScope, silences: Silence[]): boolean {
  return takesAlert(channel, scope) && !silenceOf(silences, scope);
}
