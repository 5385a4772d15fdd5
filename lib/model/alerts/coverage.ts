// What would keep the alerts of a page's subject from reaching anyone.
import { isRoutedTo, type Routing } from './routing';
import { covers, type AlertScope, type Silence } from './silences';

/** A pipeline, or with no pipeline a source. With a code and a severity, it is one alert of theirs. */
export type Place = Pick<AlertScope, 'pipelineId' | 'sourceId'> | AlertScope;

const NEVER_OF_A_PIPELINE = /^(replica|subscription)_/;

export function silencesAt(place: Place, silences: Silence[]): Silence[] {
  if ('code' in place) return silences.filter((silence) => silence.isActive && covers(silence, place));
  return silences.filter(({ pipelineId, sourceId, code }) => {
    if (sourceId !== null && sourceId !== place.sourceId) return false;
    if (place.pipelineId === null) return true;
    return pipelineId === null ? !NEVER_OF_A_PIPELINE.test(code ?? '') : pipelineId === place.pipelineId;
  });
}

export function channelsAt<Channel extends Routing>(place: Place, channels: Channel[]): Channel[] {
  const severities = 'code' in place ? [place.severity] : (['warning', 'critical'] as const);
  return channels.filter((channel) => severities.some((severity) => isRoutedTo(channel, { ...place, severity })));
}

/** Leaving warnings to the dashboard is a usual choice, so only critical alerts are missed where some are taken. */
export function unroutedAt(place: Place, channels: Routing[]): 'alerts' | 'critical alerts' | null {
  if (channelsAt(place, channels).length === 0) return 'alerts';
  if ('code' in place) return null;
  return channels.some((channel) => isRoutedTo(channel, { ...place, severity: 'critical' })) ? null : 'critical alerts';
}
