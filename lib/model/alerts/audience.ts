// Which channels hear of an alert. The check and the pages both ask here, so a page cannot promise what is not sent.
import type { Severity } from '../states';
import { isRoutedTo, type Routing } from './routing';
import { silenceOf, type Silence, type Silenceable } from './silences';

export interface AlertScope extends Silenceable {
  severity: Severity;
}

/** Whether the channel gets this alert now. The mute, which stops the queues themselves, is not considered. */
export function getsAlert(channel: Routing, scope: AlertScope, silences: Silence[]): boolean {
  return isRoutedTo(channel, scope) && !silenceOf(silences, scope);
}
